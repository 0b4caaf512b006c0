-- One row per model and language: defects per 100 lines of strict-nontrivial code, which is fair to long answers.
-- A partial analysis may have missed some, and is left out. The study's frozen results have no line totals, and give null.
SELECT
    model,
    language,
    count(*) AS samples,
    sum(complexity.nloc_sum)::BIGINT AS lines,
    sum(defects_total)::BIGINT AS defects,
    100 * defects / nullif(lines, 0) AS defects_per_100_lines
FROM gates
WHERE strict_nontrivial AND defects_total IS NOT NULL AND static_analysis_status <> 'partial'
GROUP BY model, language
ORDER BY language, defects_per_100_lines, model
