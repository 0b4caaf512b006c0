-- One row per pair of models, language and rate: their difference, by the paired bootstrap.
WITH rate_values AS MATERIALIZED (
    SELECT model, language, metric, value
    FROM rates UNPIVOT (value FOR metric IN (COLUMNS('_rate$|_at_1$')))
),

-- Holm's step-down: the smallest of m p-values times m, the next times m - 1, never decreasing.
stepped AS (
    SELECT
        *,
        p_value * count(*) OVER (PARTITION BY language, metric ORDER BY p_value DESC) AS scaled
    FROM resamples
    WHERE baseline IS NOT NULL
)

SELECT
    stepped.model,
    baseline,
    stepped.language,
    stepped.metric,
    ours.value AS submission,
    theirs.value AS baseline_value,
    mean AS delta,
    ci_lo,
    ci_hi,
    n,
    p_value,
    least(1, max(scaled) OVER (PARTITION BY stepped.language, stepped.metric ORDER BY p_value))
        AS p_holm,
    first.protocol = second.protocol AND first.rule_set IS NOT DISTINCT FROM second.rule_set
        AS same_scoring
FROM stepped
JOIN rate_values AS ours USING (model, language, metric)
JOIN rate_values AS theirs
    ON (theirs.model, theirs.language, theirs.metric) = (baseline, stepped.language, stepped.metric)
JOIN models AS first ON first.model = stepped.model
JOIN models AS second ON second.model = baseline
