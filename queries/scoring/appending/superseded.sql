-- One row per stored sample without an answer whose place a new sample takes.
SELECT task_id, sample FROM held WHERE is_gap AND task IN (SELECT task FROM fresh)
UNION
SELECT held.task_id, held.sample
FROM repeats
JOIN fresh USING (task, number)
JOIN held ON (held.task, held.number) = (repeats.task, retries)
