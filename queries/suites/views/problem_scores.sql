-- One row per model, problem and metric. Over any problems, a metric is sum(hits) / sum(total).
WITH suites AS (
    SELECT
        model,
        instance_id,
        count(parse_ok) AS rollouts, -- none, where only verdict files were imported
        count(*) FILTER (tests > 0) AS parsed,
        count(*) FILTER (faithful) AS faithful,
        sum(tests) AS tests,
        sum(tests_passed) AS tests_passed
    FROM suite_verdicts
    GROUP BY ALL
),

suite_metrics AS (
    SELECT model, instance_id, unnest([
        {metric: 'parse_rate', hits: parsed, total: rollouts},
        {metric: 'assertion_pass_rate', hits: tests_passed, total: tests},
        {metric: 'phi_parsed', hits: faithful, total: parsed},
        {metric: 'phi_all', hits: faithful, total: rollouts}
    ], recursive := true)
    FROM suites
),

errors AS (
    SELECT model, instance_id, error_kind(error) AS kind, count(*) AS failures
    FROM faithfulness
    WHERE NOT ref_pass
    GROUP BY ALL
),

error_metrics AS (
    SELECT model, instance_id, 'error:' || kind, coalesce(failures, 0), tests
    FROM suites
    JOIN (SELECT DISTINCT model, kind FROM errors) USING (model)
    LEFT JOIN errors USING (model, instance_id, kind)
),

solutions AS (
    SELECT model, instance_id, count(*) AS n, count(*) FILTER (passed) AS passing
    FROM correctness
    GROUP BY ALL
),

ks AS (
    SELECT model, unnest(list_distinct([1, 2, 3, 4, 5, 10, 20, 50, 100, min(n)])) AS k
    FROM solutions
    GROUP BY model
),

-- A problem that a model did not answer counts as failed, for every k.
chances AS (
    SELECT model, instance_id, k, if(n IS NULL, 0, at_least_one(n, passing, k)) AS chance
    FROM ks
    CROSS JOIN problems
    LEFT JOIN solutions USING (model, instance_id)
    QUALIFY k <= min(n) OVER (PARTITION BY model)
)

SELECT 'faithfulness' AS job, model, NULL::VARCHAR AS suite_model, instance_id, metric,
    hits::DOUBLE AS hits, total::DOUBLE AS total
FROM (FROM suite_metrics UNION ALL FROM error_metrics)

UNION ALL

SELECT 'correctness', model, NULL, instance_id, 'pass@' || k, chance, 1
FROM chances

UNION ALL

SELECT 'agreement', model, suite_model, instance_id, metric, hits, 1
FROM (SELECT *, by_agreement - at_random AS gain FROM agreement_picks)
UNPIVOT (hits FOR metric IN (by_agreement, at_random, best_possible, gain))
