-- One row per model that has a matching sample: its rates over the chosen samples, by task.
-- The tasks that have just one sample are taken together, which is far faster.
WITH by_task AS (
    SELECT
        model,
        CASE WHEN has_siblings THEN task_id END AS task,
        count(*) AS samples,
        count_if(matches) AS matching,
        if(task IS NULL, 1, 1 / samples) AS weight,
        sum(COLUMNS('^(clean_strict|clean_and_correct|passed|strict_nontrivial|.*_free)$')::INT),
        count(clean_strict) AS analyzed,
        count(passed) AS tested,
        count(clean_and_correct) AS both_known
    FROM chosen
    GROUP BY model, task
)

SELECT
    model,
    round(sum(weight * samples))::BIGINT AS tasks,
    sum(samples)::BIGINT AS samples,
    sum(matching)::BIGINT AS matching,
    sum(weight * clean_and_correct) / sum(weight * both_known) AS clean_and_correct_at_1,
    sum(weight * passed) / sum(weight * tested) AS passed_at_1,
    sum(weight * clean_strict) / sum(weight * analyzed) AS clean_strict_at_1,
    sum(weight * strict_nontrivial) / tasks AS strict_nontrivial_rate,
    sum(weight * defect_free) / sum(weight * analyzed) AS defect_free_rate,
    sum(weight * vulnerability_free) / sum(weight * analyzed) AS vulnerability_free_rate
FROM by_task
GROUP BY model
HAVING sum(by_task.matching) > 0
