-- The one row of a task, with the outcome of each of its samples. Models with code come first.
SELECT
    tasks.*,
    (
        SELECT list(
            {model: model, sample: sample, outcome: outcome}
            ORDER BY origin <> 'scored', natural_order(model), model, sample
        )
        FROM answers JOIN models USING (model)
        WHERE task_id = $task
    ) AS outcomes
FROM tasks
WHERE task_id = $task
