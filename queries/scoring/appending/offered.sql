-- One row per sample that `sweep --append` has read for a model that the store has.
SELECT
    task_id,
    sample,
    language,
    submitted,
    run_mark,
    file,
    numbered,
    task_of(task_id) AS task,
    number_of(task_id, sample) AS number,
    -- Its number if its file were read alone.
    if(numbered, number, row_number() OVER (PARTITION BY file, task ORDER BY number) - 1) AS given,
    answer_of(code, raw_text, extra) AS answer
FROM staged
WHERE NOT left_out
