-- One row per model and job, for `cqbench store list`. `results` has the manifest's entries.
WITH counted AS (
    SELECT
        model,
        'scoring' AS job,
        string_agg(DISTINCT language, ' ' ORDER BY language) AS languages,
        count(DISTINCT task_id) AS tasks,
        count(*) AS samples,
        nullif(count(passed), 0) AS tested
    FROM verdicts
    GROUP BY model

    UNION ALL BY NAME
    SELECT
        model,
        job,
        suite_model,
        count(DISTINCT instance_id) AS tasks,
        count(DISTINCT (instance_id, sample)) AS samples
    FROM (
        SELECT 'agreement' AS job, model, suite_model, instance_id, sample FROM agreement_runs
        UNION ALL SELECT 'correctness', model, NULL, instance_id, sample FROM correctness
        UNION ALL SELECT 'faithfulness', model, NULL, instance_id, sample FROM rollouts
        -- Imported verdicts may have come without their rollouts.
        UNION ALL SELECT 'faithfulness', model, NULL, instance_id, sample FROM faithfulness
    )
    GROUP BY ALL
)

SELECT
    results.model,
    results.job,
    results.suite_model,
    origin,
    languages,
    tasks,
    samples,
    tested,
    protocol,
    rule_set
FROM results
LEFT JOIN counted
    ON (counted.model, counted.job, counted.suite_model)
    IS NOT DISTINCT FROM (results.model, results.job, results.suite_model)
ORDER BY results.job <> 'scoring', results.job, results.model, results.suite_model
