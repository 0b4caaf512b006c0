-- One row per sample of the model after the append.
SELECT samples.* EXCLUDE (model) REPLACE (is_gap AS left_out), false AS is_new
FROM samples JOIN held USING (task_id, sample) ANTI JOIN superseded USING (task_id, sample)

UNION ALL BY NAME
SELECT
    staged.* REPLACE (new_task_id AS task_id, new_sample AS sample, renumbered.appended AS appended),
    true AS is_new
FROM staged JOIN renumbered USING (task_id, sample)

-- A language that the model did not have brings its gaps.
UNION ALL BY NAME
SELECT *, true AS is_new FROM staged ANTI JOIN held USING (task_id) WHERE left_out
