-- One row per model and language, ranked by clean_strict_at_1, each rate with its 95% interval.
WITH intervals AS (
    SELECT model, language, map(list(metric), list(ci_lo)) AS lo, map(list(metric), list(ci_hi)) AS hi
    FROM resamples
    WHERE baseline IS NULL
    GROUP BY model, language
),

-- A rank means something only among rows with the same scoring and the same tasks.
eligible AS (
    SELECT
        *,
        ranked AND clean_strict_at_1 IS NOT NULL
            AND n = max(n) FILTER (ranked) OVER (PARTITION BY language) AS in_ranks
    FROM rates
    JOIN models USING (model)
    LEFT JOIN intervals USING (model, language)
)

SELECT
    CASE WHEN in_ranks
        THEN rank() OVER (PARTITION BY language, in_ranks ORDER BY round(clean_strict_at_1, 12) DESC)
    END AS rank,
    model,
    language,
    clean_strict_at_1,
    lo['clean_strict_at_1'] AS clean_strict_at_1_lo,
    hi['clean_strict_at_1'] AS clean_strict_at_1_hi,
    strict_nontrivial_rate,
    lo['strict_nontrivial_rate'] AS strict_nontrivial_rate_lo,
    hi['strict_nontrivial_rate'] AS strict_nontrivial_rate_hi,
    defect_free_rate,
    lo['defect_free_rate'] AS defect_free_rate_lo,
    hi['defect_free_rate'] AS defect_free_rate_hi,
    vulnerability_free_rate,
    lo['vulnerability_free_rate'] AS vulnerability_free_rate_lo,
    hi['vulnerability_free_rate'] AS vulnerability_free_rate_hi,
    n,
    samples,
    not_submitted,
    cut_off,
    failed,
    partial,
    protocol,
    rule_set
FROM eligible
ORDER BY language, rank NULLS LAST, clean_strict_at_1 DESC, model
