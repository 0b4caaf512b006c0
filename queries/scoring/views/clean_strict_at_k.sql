-- One row per model, language and k: the chance that one of k samples of a task is clean, that
-- one passes its tests, and that one does both.
WITH counted AS (
    SELECT
        model,
        language,
        samples AS n,
        round(clean_strict_at_1 * samples) AS clean_strict,
        round(passed_at_1 * samples) AS passed,
        round(clean_and_correct_at_1 * samples) AS clean_and_correct,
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
            WHEN good IS NULL THEN NULL
            WHEN NOT submitted THEN 0
            WHEN n >= k THEN at_least_one(n, good, k)
        END AS chance
    FROM counted UNPIVOT INCLUDE NULLS (good FOR gate IN (clean_strict, passed, clean_and_correct))
    JOIN ks USING (model)
),

-- Over the tasks that have the gate, and only if each of those has k samples.
means AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        k,
        gate,
        CASE WHEN count(chance) = count(good)
            THEN fsum(chance * tasks) / sum(tasks) FILTER (good IS NOT NULL)
        END AS mean
    FROM chances
    GROUP BY model, k, gate, ROLLUP (chances.language)
)

SELECT
    model,
    language,
    k,
    any_value(mean) FILTER (gate = 'clean_strict') AS clean_strict_at_k,
    any_value(mean) FILTER (gate = 'passed') AS passed_at_k,
    any_value(mean) FILTER (gate = 'clean_and_correct') AS clean_and_correct_at_k
FROM means
GROUP BY ALL
