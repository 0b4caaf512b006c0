-- The macros of the views in appending/.

-- Without a benchmark, equal rows are the tasks `row:DIGEST-0`, `-1` and so on. To append, they
-- are numbered like the samples of one task.
CREATE TEMP MACRO task_of(id) AS regexp_replace(id, '^(row:[0-9a-f]{16})-\d{1,9}$', '\1');
CREATE TEMP MACRO number_of(id, sample) AS if(task_of(id) = id, sample, id[22:]::BIGINT);

-- What the model said, however the code was taken out of it.
CREATE TEMP MACRO answer_of(code, raw_text, extra) AS
    md5_number(coalesce(raw_text, code) || coalesce(list_sort(map_entries(extra))::VARCHAR, ''));
