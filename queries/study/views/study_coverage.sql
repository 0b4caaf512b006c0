-- One row per model and language: how many of its samples each part of the study can use.
WITH counted AS (
    SELECT
        model,
        language,
        count(DISTINCT task_id) FILTER (submitted) AS n,
        count_if(submitted)::BIGINT AS samples,
        count_if(NOT submitted)::BIGINT AS not_submitted,
        count_if(submitted AND NOT parseable)::BIGINT AS unparsed,
        count_if(target_present)::BIGINT AS with_target,
        count_if(target_function IS NOT NULL OR target_alone)::BIGINT AS measured,
        count(target_function) = 0 AND measured < with_target AS only_means,
        count_if(analyzed)::BIGINT AS analyzed,
        count_if(static_analysis_status = 'failed')::BIGINT AS failed,
        count_if(static_analysis_status = 'partial')::BIGINT AS partial,
        sum(defects_total + vulns_total) AS findings
    FROM study_samples
    GROUP BY model, language
)

SELECT
    counted.* EXCLUDE (findings),
    origin = 'scored' AS has_code,
    analyzed > 0 AND (findings = 0 OR (model, language) IN (SELECT (model, language) FROM findings))
        AS lists_findings,
    protocol,
    rule_set
FROM counted
JOIN models USING (model)
