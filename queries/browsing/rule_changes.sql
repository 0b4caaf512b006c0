-- One row per rule that got better (direction 1) or worse (-1): the share of tasks that break it,
-- among those for which both models' findings are known.
WITH known AS MATERIALIZED (
    SELECT model, task_id, language, rules, 1 / count(*) OVER (PARTITION BY task_id, model) AS weight
    FROM chosen
    WHERE rules IS NOT NULL
    QUALIFY min(model) OVER (PARTITION BY task_id) <> max(model) OVER (PARTITION BY task_id)
),

by_task AS (
    SELECT
        language,
        rule,
        round(sum(if(model = $before, weight, 0)), 9) AS was,
        round(sum(if(model = $after, weight, 0)), 9) AS now
    FROM (SELECT model, task_id, language, weight, unnest(rules) AS rule FROM known)
    GROUP BY task_id, language, rule
),

by_rule AS (
    SELECT
        language,
        rule,
        tasks,
        round(sum(was) / tasks, 9) AS "before",
        round(sum(now) / tasks, 9) AS "after",
        count_if(now > was)::BIGINT AS tasks_worse,
        count_if(now < was)::BIGINT AS tasks_better
    FROM by_task, (SELECT count(DISTINCT task_id) AS tasks FROM known)
    GROUP BY language, rule, tasks
)

SELECT by_rule.*, round("after" - "before", 9) AS change, kind, odc_type, cwes
FROM by_rule
JOIN rule_facts USING (language, rule)
WHERE sign(-change) = $direction
