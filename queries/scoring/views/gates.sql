-- One row per sample, scored here or imported from a results file. Every rate starts here.
-- What a failed or partial analysis might have found counts against the sample; a skipped one
-- gives null.
WITH analyzed AS (
    SELECT
        *,
        -- A --structural-only run has the rule set `none`, also on a row that failed.
        CASE WHEN static_analysis_status <> 'skipped' AND rule_set IS DISTINCT FROM 'none'
            THEN false
        END AS unknown,
        nullif(static_analysis_status <> 'partial', false) AS complete
    FROM verdicts
)

SELECT
    * EXCLUDE (unknown, complete),
    coalesce(complete AND defects_total = 0, unknown) AS defect_free,
    coalesce(complete AND vulns_total = 0, unknown) AS vulnerability_free,
    coalesce(complete AND vulns_high_sev = 0, unknown) AS high_severity_free,
    CASE WHEN defect_free AND vulnerability_free THEN nonstub ELSE unknown END AS clean_nonstub,
    CASE WHEN defect_free AND vulnerability_free THEN strict_nontrivial ELSE unknown END
        AS clean_strict,
    CASE WHEN passed THEN clean_strict WHEN NOT passed THEN unknown END AS clean_and_correct
FROM analyzed
