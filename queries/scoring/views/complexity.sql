-- One row per model, language and metric: its mean over strict-nontrivial samples.
WITH means AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        favg(COLUMNS('_(sum|mean)$')),
        sum(list_sum(function_name_lengths)) / nullif(sum(len(function_name_lengths)), 0)
            AS function_name_length_mean
    FROM strict_complexity
    GROUP BY GROUPING SETS ((model, strict_complexity.language), (model))
)

SELECT * FROM means UNPIVOT (mean FOR metric IN (COLUMNS('_(sum|mean)$')))
