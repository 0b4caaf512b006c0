-- One row per model, group of problems and metric, with its 95% interval by problem.
WITH pooled AS (
    SELECT
        job, model, suite_model, library, perturbation_type, metric,
        count(*) AS problems,
        fsum(hits) AS hits,
        fsum(total) AS total,
        count_if(total > 0) AS counted
    FROM problem_scores
    JOIN problem_groups USING (instance_id)
    GROUP BY ALL
),

-- Format 2 resampled only the problems that a model answered, and did not store their number.
outdated AS (
    SELECT model FROM correctness
    GROUP BY model HAVING count(DISTINCT instance_id) < (SELECT count(*) FROM problems)
),

current AS (
    SELECT * FROM suite_intervals
    WHERE NOT (job = 'correctness' AND problems IS NULL AND model IN (FROM outdated))
)

SELECT
    pooled.* EXCLUDE (counted),
    hits / nullif(total, 0) AS estimate,
    unnest(CASE WHEN stored.metric IS NOT NULL
        THEN sound_interval(ci_lo, ci_hi, estimate, counted, if(pooled.metric = 'gain', -1, 0))
    END)
FROM pooled
LEFT JOIN current AS stored
    ON (pooled.job, pooled.model, pooled.library, pooled.perturbation_type, pooled.metric)
        = (stored.job, stored.model, stored.library, stored.perturbation_type, stored.metric)
    AND pooled.suite_model IS NOT DISTINCT FROM stored.suite_model
