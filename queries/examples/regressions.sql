-- One row per task on which the model `after` is clean less often than `before`, with the new rules it breaks.
-- Variables `before` and `after`. By default, the last two by name of the models with the ranked scoring.
WITH chosen AS (
    SELECT
        list(model ORDER BY natural_order(model), model) FILTER (ranked) AS in_order,
        coalesce(getvariable('after'), in_order[-1]) AS later,
        coalesce(getvariable('before'), list_filter(
            in_order, lambda name: (natural_order(name), name) < (natural_order(later), later)
        )[-1]) AS earlier,
        list(model) AS known
    FROM models
),

-- A mistyped name must not read as "no regressions".
checked AS MATERIALIZED (
    SELECT earlier, later FROM chosen
    WHERE if(
        list_has_all(known, [getvariable('before')::VARCHAR, getvariable('after')::VARCHAR]),
        true,
        error('`before` and `after` must be among the models: ' || known::VARCHAR)
    )
),

new_rules AS (
    SELECT task_id, list(rule ORDER BY rule) AS new_rules
    FROM (
        SELECT task_id, rule FROM findings JOIN checked ON model = later
        EXCEPT
        SELECT task_id, rule FROM findings JOIN checked ON model = earlier
    )
    GROUP BY task_id
)

SELECT
    earlier AS "before",
    later AS "after",
    was.task_id,
    was.clean_strict_at_1 AS clean_before,
    now.clean_strict_at_1 AS clean_after,
    coalesce(new_rules, []) AS new_rules
FROM checked
JOIN task_rates AS was ON was.model = earlier
JOIN task_rates AS now ON now.model = later AND now.task_id = was.task_id
LEFT JOIN new_rules ON new_rules.task_id = was.task_id
WHERE now.clean_strict_at_1 < was.clean_strict_at_1
ORDER BY clean_after - clean_before, was.task_id
