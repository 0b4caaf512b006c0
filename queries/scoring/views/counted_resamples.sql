-- One row per row of `resamples`, with the two sums of the sign test also where the store lacks them.
WITH uncounted AS (
    SELECT DISTINCT model, baseline FROM resamples WHERE baseline IS NOT NULL AND differing IS NULL
),

-- Only their models: DuckDB may pair all that are here before it looks at which pairs are wanted.
shares AS MATERIALIZED (
    FROM task_rates WHERE model IN (SELECT unnest([model, baseline]) FROM uncounted)
)

SELECT stored.* REPLACE (
    coalesce(stored.differing, counted.differing) AS differing,
    coalesce(stored.sum_of_squares, counted.sum_of_squares) AS sum_of_squares
)
FROM resamples AS stored
LEFT JOIN differences_between('uncounted', 'shares') AS counted
    USING (model, baseline, language, metric)
