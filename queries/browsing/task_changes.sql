-- One row per task on which the share of matching samples moved in one direction, 1 or -1.
WITH moved AS (
    SELECT
        task_id,
        language,
        avg(matches::INT) FILTER (model = $before) AS "before",
        avg(matches::INT) FILTER (model = $after) AS "after",
        "after" - "before" AS change
    FROM chosen
    GROUP BY task_id, language
    HAVING sign(change) = $direction
),

sides AS (
    SELECT
        model,
        task_id,
        list_sort(list_distinct(list(outcome))) AS outcomes,
        CASE WHEN count(rules) > 0 THEN list_sort(list_distinct(flatten(list(rules)))) END AS rules
    FROM chosen
    SEMI JOIN moved USING (task_id)
    GROUP BY model, task_id
)

SELECT
    moved.*,
    earlier.outcomes AS outcomes_before,
    later.outcomes AS outcomes_after,
    CASE WHEN earlier.rules IS NOT NULL
        THEN [rule FOR rule IN later.rules IF NOT list_contains(earlier.rules, rule)]
    END AS new_rules,
    CASE WHEN later.rules IS NOT NULL
        THEN [rule FOR rule IN earlier.rules IF NOT list_contains(later.rules, rule)]
    END AS gone_rules
FROM moved
JOIN sides AS earlier ON earlier.task_id = moved.task_id AND earlier.model = $before
JOIN sides AS later ON later.task_id = moved.task_id AND later.model = $after
