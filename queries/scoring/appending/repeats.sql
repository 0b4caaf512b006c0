-- One row per offered sample and stored one that it repeats or, as a retry, takes the place of.
-- Answers that are merely equal are no repeats: the whole file must fit what the store has.
WITH stored AS (FROM held WHERE NOT is_gap),

-- Most often a file has been read before, byte for byte.
read_before AS (
    SELECT task, number
    FROM offered
    WHERE file IN (SELECT file FROM files WHERE same_bytes)
        AND if(
            submitted,
            (task, language, answer) IN (SELECT (task, language, answer) FROM stored),
            (task, language) IN (SELECT (task, language) FROM stored)
        )
),

others AS (FROM offered ANTI JOIN read_before USING (task, number)),

-- A file is laid beside each part, and beside the whole model, whose `part` is null.
beside AS (
    SELECT file, part, ours, theirs FROM others AS ours JOIN stored AS theirs USING (task, given)
    UNION ALL
    SELECT file, NULL, ours, theirs FROM others AS ours JOIN stored AS theirs USING (task, number)
),

agreeing AS (
    SELECT
        file,
        part,
        count(*) AS shared,
        count(*) FILTER (ours.submitted AND theirs.submitted) AS equal,
        bool_or(ours.numbered) AS numbered
    FROM beside
    GROUP BY file, part
    HAVING bool_and(
        (ours.answer = theirs.answer AND (ours.run_mark = theirs.run_mark) IS NOT FALSE)
        OR NOT (ours.submitted AND theirs.submitted)
    )
),

file_sizes AS (SELECT file, count(*) AS file_size FROM others GROUP BY file),

-- In the file's languages, since --language may have left some of it out.
part_sizes AS (
    SELECT file, part, sum(size) AS part_size
    FROM (SELECT DISTINCT file, language FROM others)
    JOIN (SELECT part, language, count(*) AS size FROM stored GROUP BY ALL) USING (language)
    GROUP BY file, ROLLUP (part)
),

fitting AS (
    SELECT agreeing.file, agreeing.part
    FROM agreeing
    JOIN files USING (file)
    JOIN file_sizes USING (file)
    LEFT JOIN part_sizes
        ON part_sizes.file = agreeing.file AND part_sizes.part IS NOT DISTINCT FROM agreeing.part
    WHERE (shared = file_size AND shared = part_size)  -- the same samples, saved again
        -- One holds all of the other. A few answers could be equal by chance.
        OR (shared IN (file_size, part_size) AND equal >= 5)
        OR list_contains(same_name, agreeing.part)  -- a file that has grown since
        -- It goes on from the stored numbers.
        OR (agreeing.part IS NULL AND (numbered OR len(same_name) > 0))
)

SELECT task, number, NULL::BIGINT AS retries FROM read_before
UNION ALL
SELECT
    ours.task,
    ours.number,
    CASE WHEN ours.submitted AND NOT theirs.submitted THEN theirs.number END
FROM beside
SEMI JOIN fitting ON fitting.file = beside.file AND fitting.part IS NOT DISTINCT FROM beside.part
