-- One row per model, language and k: the chance that one of k samples of a task is clean.
WITH counted AS (
    SELECT
        model,
        language,
        samples AS n,
        round(clean_strict_at_1 * samples) AS clean,
        submitted_rate > 0 AS submitted,
        count(*) AS tasks
    FROM task_rates
    GROUP BY ALL
),

ks AS (
    SELECT model, unnest(generate_series(1, max(n))) AS k FROM counted GROUP BY model
),

-- A task with no prediction counts as any number of empty samples.
chances AS (
    SELECT
        *,
        CASE
            WHEN clean IS NULL THEN NULL
            WHEN NOT submitted THEN 0
            WHEN n >= k THEN at_least_one(n, clean, k)
        END AS chance
    FROM counted
    JOIN ks USING (model)
)

SELECT
    model,
    coalesce(language, 'all') AS language,
    k,
    CASE WHEN count(chance) = count(*) THEN fsum(chance * tasks) / sum(tasks) END
        AS clean_strict_at_k
FROM chances
GROUP BY GROUPING SETS ((model, chances.language, k), (model, k))
