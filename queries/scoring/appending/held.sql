-- One row per stored sample of the model. A part is a file that was appended, or '' for the rest.
SELECT
    task_id,
    sample,
    language,
    submitted,
    run_mark,
    -- Earlier formats do not mark the empty sample of a task that the predictions left out.
    coalesce(left_out, NOT submitted AND coalesce(raw_text, finish_reason) IS NULL) AS is_gap,
    coalesce(appended.file, '') AS part,
    task_of(task_id) AS task,
    number_of(task_id, sample) AS number,
    coalesce(appended.sample, number) AS given,
    answer_of(code, raw_text, extra) AS answer
FROM samples
