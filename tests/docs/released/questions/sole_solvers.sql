-- One row per task that exactly one model passes, with that model: what it can do that no other can.
SELECT
    any_value(model) FILTER (clean_strict_at_1 > 0) AS model,
    task_id,
    count(clean_strict_at_1) - 1 AS models_that_fail
FROM task_rates
GROUP BY task_id
HAVING count_if(clean_strict_at_1 > 0) = 1
ORDER BY model, task_id
