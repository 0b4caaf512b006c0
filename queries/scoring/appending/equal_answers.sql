-- One row per file that would be added whole, with how many of its answers the store has for the
-- same task, in any order, and how many it could have at most.
WITH ours AS (
    SELECT file, task, answer, run_mark, count(*) AS n
    FROM fresh
    WHERE submitted AND file NOT IN (SELECT file FROM offered JOIN repeats USING (task, number))
    GROUP BY ALL
),

theirs AS (SELECT task, answer, run_mark, count(*) AS n FROM held WHERE submitted GROUP BY ALL),

by_answer AS (
    SELECT file, ours.task, ours.n, least(ours.n, coalesce(sum(theirs.n), 0)) AS equal
    FROM ours
    LEFT JOIN theirs
        ON ours.task = theirs.task AND ours.answer = theirs.answer
        AND (ours.run_mark = theirs.run_mark) IS NOT FALSE
    GROUP BY file, ours.task, ours.answer, ours.run_mark, ours.n
),

by_task AS (
    SELECT file, sum(equal) AS equal, least(sum(n), stored) AS possible
    FROM by_answer JOIN (SELECT task, sum(n) AS stored FROM theirs GROUP BY task) USING (task)
    GROUP BY file, task, stored
)

SELECT file, sum(equal)::BIGINT AS equal, sum(possible)::BIGINT AS possible
FROM by_task
GROUP BY file
