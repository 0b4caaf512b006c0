-- One row per model, language and metric: a strict-nontrivial sample's size over its reference's.
WITH quartiles AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        quantile_cont(COLUMNS('^(target_token|complexity_.*)_ratio$'), [0.25, 0.5, 0.75])
    FROM gates
    WHERE strict_nontrivial
    GROUP BY GROUPING SETS ((model, gates.language), (model))
)

SELECT model, language, metric, cuts[1] AS lower_quartile, cuts[2] AS median, cuts[3] AS upper_quartile
FROM quartiles UNPIVOT (cuts FOR metric IN (COLUMNS('_ratio$')))
