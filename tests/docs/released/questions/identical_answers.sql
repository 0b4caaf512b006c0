-- One row per pair of models that gave the very same strict-nontrivial code for some task: a sign of
-- shared training data, or of one file scored under two names.
WITH answers AS MATERIALIZED (
    SELECT DISTINCT model, task_id, key
    FROM samples
    JOIN gates USING (model, task_id, sample)
    WHERE strict_nontrivial
)

SELECT ours.model, theirs.model AS other, count(DISTINCT task_id) AS tasks
FROM answers AS ours
JOIN answers AS theirs USING (task_id, key)
WHERE ours.model < theirs.model
GROUP BY ALL
ORDER BY tasks DESC, ours.model, other
