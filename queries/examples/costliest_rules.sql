-- One row per model and rule, for its ten costliest: what clean_strict_at_1 loses to that rule alone.
-- Variable `model`: only this one. By default, every model whose findings are recorded.
-- The loss is null if the findings do not record whether another rule reports them too.
WITH broken AS (
    SELECT
        model,
        task_id,
        sample,
        rule,
        count(*) OVER (PARTITION BY model, task_id, sample) = 1
            AND (kind = 'defect' OR NOT bool_or(shared)) AS alone
    FROM findings
    WHERE model = coalesce(getvariable('model'), model)
    GROUP BY model, task_id, sample, kind, rule
),

weighed AS (
    SELECT broken.*, alone AND strict_nontrivial AND static_analysis_status = 'ok' AS decisive, 1 / samples AS weight
    FROM broken
    JOIN gates USING (model, task_id, sample)
    JOIN task_rates USING (model, task_id)
)

SELECT
    model,
    rule,
    count(*) AS samples_with_it,
    if(count(decisive) = count(*), count_if(decisive)::BIGINT, NULL) AS otherwise_clean,
    if(otherwise_clean IS NULL, NULL, round(fsum(weight * decisive::INT) / n, 12)) AS clean_rate_lost
FROM weighed
JOIN (SELECT model, n FROM rates WHERE language = 'all') USING (model)
GROUP BY model, rule, n
QUALIFY row_number() OVER (
    PARTITION BY model ORDER BY clean_rate_lost DESC, samples_with_it DESC, rule
) <= 10
ORDER BY model, clean_rate_lost DESC, samples_with_it DESC, rule
