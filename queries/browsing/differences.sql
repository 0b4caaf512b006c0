-- One row per rate: the later model minus the earlier, on the tasks that both have.
SELECT
    metric,
    if(model = $after, baseline_value, submission) AS "before",
    if(model = $after, submission, baseline_value) AS "after",
    -- Subtracted from zero, since a negated zero would print with a minus.
    if(model = $after, delta, 0 - delta) AS change,
    if(model = $after, ci_lo, 0 - ci_hi) AS change_lo,
    if(model = $after, ci_hi, 0 - ci_lo) AS change_hi,
    n AS tasks,
    p_value,
    CASE WHEN p_value >= 0.05 THEN 'not significant' WHEN change > 0 THEN 'better' ELSE 'worse' END
        AS verdict,
    same_scoring
FROM comparisons
WHERE language = coalesce($language, 'all')
    AND ((model = $after AND baseline = $before) OR (model = $before AND baseline = $after))
