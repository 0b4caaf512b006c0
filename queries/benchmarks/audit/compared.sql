-- One row per sample and comparison: its verdict on either side.
WITH fresh AS (
    FROM rescored WHERE submitted
),

-- The study's own results belong to neither protocol, and are nearest to `published`.
pairs AS (
    SELECT 'stored vs ' || b.protocol AS comparison, a, b
    FROM stored AS a
    JOIN fresh AS b USING (model, task_id, sample)
    WHERE b.protocol = if(a.protocol = 'corrected', 'corrected', 'published')
    UNION ALL
    SELECT 'published vs corrected', a, b
    FROM fresh AS a
    JOIN fresh AS b USING (model, task_id, sample)
    WHERE a.protocol = 'published' AND b.protocol = 'corrected'
)

SELECT comparison, b.model, b.task_id, b.sample, b.language, a, b FROM pairs
