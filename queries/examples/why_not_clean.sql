-- One row per model and outcome: how many samples end at each gate, have findings, or are clean.
SELECT
    model,
    CASE
        WHEN NOT submitted THEN 'not submitted'
        WHEN static_analysis_status = 'failed' THEN 'analysis failed'
        WHEN NOT strict_nontrivial THEN status
        WHEN static_analysis_status = 'partial' THEN 'analysis partial'
        WHEN clean_strict IS NULL THEN 'not analyzed'
        WHEN clean_strict THEN 'clean'
        WHEN vulnerability_free THEN 'defects only'
        WHEN defect_free THEN 'vulnerabilities only'
        ELSE 'defects and vulnerabilities'
    END AS outcome,
    count(*) AS samples,
    count(*) / sum(count(*)) OVER (PARTITION BY model) AS share
FROM gates
GROUP BY model, outcome
ORDER BY model, samples DESC, outcome
