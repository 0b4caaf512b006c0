-- One row per model and language: the share of its clean answers that have a stock shape, and the
-- share above which they are filler.
WITH by_language AS (
    SELECT
        model,
        language,
        round(sum(weight)) AS judged,
        sum(credit) AS credit,
        coalesce(sum(credit) FILTER (stock), 0) AS stock,
        corr(ln(nodes), ln(reference_nodes)) FILTER (stock AND reference_nodes > 0) AS correlation
    FROM sample_shapes
    GROUP BY ALL
),

pooled AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        sum(judged)::BIGINT AS tasks,
        round(sum(credit), 6) AS credit,
        round(sum(stock) / sum(by_language.credit), 6) AS stock_share,
        round(coalesce(weighted_avg(if(isfinite(correlation), correlation, 0), nullif(stock, 0)), 0), 6)
            AS size_correlation
    FROM by_language
    GROUP BY GROUPING SETS ((model, by_language.language), (model))
),

-- Answers that grow with their references show that the tasks were read, and are allowed more.
allowed AS (
    SELECT *, if(size_correlation >= 0.4, 2 / 3, 0.4) AS base FROM pooled
)

SELECT
    * EXCLUDE (base),
    -- Three standard errors on top, so that no model is accused for the luck of a few tasks.
    if(tasks < 12, 1, least(1, base + 3 * sqrt(base * (1 - base) / tasks))) AS stock_limit
FROM allowed
