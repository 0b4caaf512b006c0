-- One row per model and way in which the tables contradict one another or the manifest, for
-- `cqbench store check`. `results` has the manifest's entries.
WITH listed AS (SELECT model, origin FROM results WHERE job = 'scoring'),

scored AS MATERIALIZED (
    SELECT model, task_id, sample, coalesce(defects_total, 0) + coalesce(vulns_total, 0) AS findings
    FROM verdicts JOIN listed USING (model)
    WHERE origin = 'scored'
),

found AS (SELECT model, task_id, sample, count(*) AS findings FROM findings GROUP BY ALL),

-- What the stored statistics must have as their means.
means AS (
    SELECT model, language, metric, value
    FROM rates UNPIVOT (value FOR metric IN (strict_nontrivial_rate, clean_strict_at_1))
),

suite_rows AS (
    SELECT DISTINCT 'agreement' AS job, model, suite_model FROM agreement_runs
    UNION SELECT 'correctness', model, NULL FROM correctness
    UNION SELECT 'faithfulness', model, NULL FROM faithfulness
),

faults AS (
    SELECT model, 'the manifest lists it, and it has no verdicts' AS fault
    FROM listed ANTI JOIN verdicts USING (model)

    UNION ALL
    SELECT model, 'it has rows, and the manifest does not list it'
    FROM (
        SELECT model FROM verdicts
        UNION SELECT model FROM models
        UNION SELECT unnest([model, coalesce(baseline, model)]) FROM resamples
    )
    ANTI JOIN listed USING (model)

    UNION ALL
    SELECT model, 'it has rows of ' || job || ', and the manifest does not list them'
    FROM (FROM suite_rows EXCEPT SELECT job, model, suite_model FROM results)

    UNION ALL
    SELECT model, 'a sample has several verdicts'
    FROM verdicts GROUP BY model, language, task_id, sample HAVING count(*) > 1

    UNION ALL
    SELECT model, 'a verdict is for a task that the store does not have'
    FROM verdicts ANTI JOIN tasks USING (task_id)

    UNION ALL
    SELECT model, 'its samples and its verdicts do not match'
    FROM scored FULL JOIN samples USING (model, task_id, sample)
    WHERE scored.findings IS NULL OR samples.language IS NULL

    UNION ALL
    SELECT model, 'its findings are not those that its verdicts count'
    FROM scored LEFT JOIN found USING (model, task_id, sample)
    WHERE scored.findings <> coalesce(found.findings, 0)

    UNION ALL
    SELECT model, 'its statistics are not those of its verdicts'
    FROM means LEFT JOIN (FROM resamples WHERE baseline IS NULL) USING (model, language, metric)
    WHERE mean IS NULL OR abs(mean - value) > 1e-9
)

SELECT DISTINCT model, fault FROM faults ORDER BY ALL
