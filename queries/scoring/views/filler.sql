-- One row per model whose clean answers are filler, in one language or in all together.
WITH reuse AS MATERIALIZED (
    SELECT
        shape_reuse.*,
        credit * (1 - stock_share) AS own_credit,
        if(language = 'all', '', ' in ' || language) AS place,
        n,
        tested,
        ranked
    FROM shape_reuse
    JOIN rates USING (model, language)
    LEFT JOIN models USING (model)
),

over_limit AS (
    SELECT
        *,
        printf('filler: %.0f%% of its clean answers%s share a few shapes', 100 * stock_share, place)
            AS reason
    FROM reuse
    WHERE stock_share > stock_limit
),

-- Filler that keeps under the limit must not buy a place either. Tests, where they ran, see to that.
overtaking AS (
    SELECT
        it.*,
        printf('filler: its lead over %s%s is made of a few shapes', rival.model, it.place) AS reason
    FROM reuse AS it
    JOIN reuse AS rival USING (language, n, ranked, tested)
    WHERE ranked AND tested = 0 AND least(it.tasks, rival.tasks) >= 12
        AND it.credit > rival.credit
        AND it.own_credit - rival.own_credit < (it.credit - rival.credit) / 4
        AND it.stock_share > 1 / 3
        -- Three standard errors of the difference between the two shares.
        AND it.stock_share - rival.stock_share > greatest(0.15, 3 * sqrt(
            it.stock_share * (1 - it.stock_share) / it.tasks
            + rival.stock_share * (1 - rival.stock_share) / rival.tasks
        ))
)

SELECT model, reason
FROM (FROM over_limit UNION ALL FROM overtaking)
QUALIFY row_number() OVER (
    PARTITION BY model
    ORDER BY stock_share <= stock_limit, round(tasks * stock_share) DESC, language = 'all', language, reason
) = 1
