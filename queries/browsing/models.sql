-- One row per model that has a matching sample: its rates over the chosen samples, by task.
WITH by_task AS (
    SELECT
        model,
        count(*) AS samples,
        count_if(matches) AS matching,
        avg(clean_and_correct::INT) AS clean_and_correct_at_1,
        avg(passed::INT) AS passed_at_1,
        avg(clean_strict::INT) AS clean_strict_at_1,
        avg(strict_nontrivial::INT) AS strict_nontrivial_rate,
        avg(defect_free::INT) AS defect_free_rate,
        avg(vulnerability_free::INT) AS vulnerability_free_rate
    FROM chosen
    GROUP BY model, task_id
)

SELECT
    model,
    count(*) AS tasks,
    sum(samples)::BIGINT AS samples,
    sum(matching)::BIGINT AS matching,
    avg(COLUMNS('_rate$|_at_1$'))
FROM by_task
GROUP BY model
HAVING sum(by_task.matching) > 0
