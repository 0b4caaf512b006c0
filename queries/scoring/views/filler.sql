-- One row per model whose clean answers are filler, in one language or in all together.
SELECT
    model,
    printf(
        'filler: %.0f%% of its clean answers%s share a few shapes',
        100 * stock_share,
        if(language = 'all', '', ' in ' || language)
    ) AS reason
FROM shape_reuse
WHERE stock_share > stock_limit
QUALIFY row_number() OVER (
    PARTITION BY model ORDER BY round(tasks * stock_share) DESC, language = 'all', language
) = 1
