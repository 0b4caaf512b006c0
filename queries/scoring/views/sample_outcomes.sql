-- One row per sample: the first gate that it fails, or else what the analyzers found in it.
SELECT
    *,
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
    END AS outcome
FROM gates
