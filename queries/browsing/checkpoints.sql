-- One row per checkpoint: its rates, and its paired difference from the one before in one of them.
WITH steps AS (
    SELECT model, baseline, delta, ci_lo, ci_hi FROM comparisons
    WHERE metric = $rate AND language = coalesce($language, 'all')
),

both_ways AS (
    FROM steps UNION ALL SELECT baseline, model, 0 - delta, 0 - ci_hi, 0 - ci_lo FROM steps
)

SELECT
    series, unit, step, previous, leaderboard.*,
    delta AS change, ci_lo AS change_lo, ci_hi AS change_hi
FROM checkpoints
JOIN leaderboard USING (model)
LEFT JOIN both_ways ON both_ways.model = checkpoints.model AND baseline = previous
WHERE language = coalesce($language, 'all')
