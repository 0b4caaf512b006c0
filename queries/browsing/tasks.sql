-- One row per task that has a matching sample: the shares of its chosen samples that pass each gate.
WITH by_task AS (
    SELECT
        task_id,
        count(*) AS samples,
        count_if(matches)::BIGINT AS matching,
        avg(clean_and_correct::INT) AS clean_and_correct_at_1,
        avg(passed::INT) AS passed_at_1,
        avg(clean_strict::INT) AS clean_strict_at_1,
        avg(strict_nontrivial::INT) AS strict_nontrivial_rate,
        avg(defect_free::INT) AS defect_free_rate,
        avg(vulnerability_free::INT) AS vulnerability_free_rate
    FROM chosen
    GROUP BY task_id
)

SELECT by_task.*, position, language, stratum, signature, prompt
FROM by_task
JOIN tasks USING (task_id)
WHERE matching > 0
