-- One row per pair of models, language and rate: their difference, by the paired bootstrap.
WITH rate_values AS MATERIALIZED (
    SELECT model, language, metric, value
    FROM rates UNPIVOT (value FOR metric IN (COLUMNS('_rate$|_at_1$')))
),

fillers AS MATERIALIZED (FROM filler),

-- As wins and losses of equal size, with the sum and the sum of squares of the differences.
signs AS (
    SELECT *, (differing + abs(mean * n) * sqrt(differing / sum_of_squares)) / 2 AS wins
    FROM counted_resamples
    WHERE baseline IS NOT NULL
),

-- The bootstrap cannot resolve a small p-value, and overstates the evidence of a few tasks.
tested AS (
    SELECT * REPLACE (
        CASE
            WHEN p_value >= if(differing >= 30, 0.01, 0.1) THEN p_value
            -- Kept above zero where the tail is too small for a double.
            ELSE least(1, greatest(2 * binomial_tail(wins, differing), 1e-308))
        END AS p_value
    )
    FROM signs
),

-- Holm's step-down: the smallest of m p-values times m, the next times m - 1, never decreasing.
stepped AS (
    SELECT
        *,
        p_value * count(*) OVER (PARTITION BY language, metric ORDER BY p_value DESC) AS scaled
    FROM tested
)

SELECT
    stepped.model,
    baseline,
    stepped.language,
    stepped.metric,
    ours.value AS submission,
    theirs.value AS baseline_value,
    mean AS delta,
    intervals.ci_lo,
    intervals.ci_hi,
    n,
    p_value,
    least(1, max(scaled) OVER (PARTITION BY stepped.language, stepped.metric ORDER BY p_value))
        AS p_holm,
    first.protocol = second.protocol AND first.rule_set IS NOT DISTINCT FROM second.rule_set
        AS same_scoring,
    our_filler.reason AS model_filler,
    their_filler.reason AS baseline_filler
FROM stepped
JOIN intervals USING (model, baseline, language, metric)
JOIN rate_values AS ours USING (model, language, metric)
JOIN rate_values AS theirs
    ON (theirs.model, theirs.language, theirs.metric) = (baseline, stepped.language, stepped.metric)
JOIN models AS first ON first.model = stepped.model
JOIN models AS second ON second.model = baseline
LEFT JOIN fillers AS our_filler ON our_filler.model = stepped.model
LEFT JOIN fillers AS their_filler ON their_filler.model = baseline
