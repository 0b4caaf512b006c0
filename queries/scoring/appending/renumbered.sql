-- One row per new sample, with its task and number in the store. A task's new samples keep the
-- numbers of their rows if those are free, and otherwise follow the stored ones.
WITH taken AS (SELECT task, number FROM held ANTI JOIN superseded USING (task_id, sample)),

placed AS (
    SELECT
        fresh.*,
        CASE
            WHEN bool_and(numbered AND taken.number IS NULL) OVER own THEN fresh.number
            ELSE coalesce(highest, -1) + row_number() OVER (own ORDER BY fresh.number)
        END AS place,
        coalesce(stored, 0) + count(*) OVER own AS samples_of_task
    FROM fresh
    LEFT JOIN taken USING (task, number)
    LEFT JOIN (SELECT task, max(number) AS highest, count(*) AS stored FROM taken GROUP BY task)
        USING (task)
    WINDOW own AS (PARTITION BY task)
)

SELECT
    task_id,
    sample,
    language,
    if(task = task_id, task, task || '-' || place) AS new_task_id,
    if(task = task_id, place, 0) AS new_sample,
    {'file': label, 'sample': given} AS appended,
    samples_of_task
FROM placed JOIN files USING (file)
