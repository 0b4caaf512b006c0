-- One row per model and language, and one for `all`: its findings, as in the paper's table 5.
SELECT
    model,
    coalesce(language, 'all') AS language,
    round(fsum(weight))::BIGINT AS n,
    count(*) AS samples,
    count_if(defects_total > 0)::BIGINT AS defective,
    fsum(weight * sign(defects_total)) / n AS defect_incidence,
    sum(defects_total)::BIGINT AS defects,
    defects / nullif(defective, 0) AS defects_per_defective,
    count_if(odc_types = 1)::BIGINT AS one_type,
    count_if(odc_types = 2)::BIGINT AS two_types,
    count_if(odc_types > 2)::BIGINT AS more_types,
    count_if(vulns_total > 0)::BIGINT AS vulnerable,
    fsum(weight * sign(vulns_total)) / n AS vulnerability_incidence,
    sum(vulns_total)::BIGINT AS vulnerabilities,
    vulnerabilities / nullif(vulnerable, 0) AS vulnerabilities_per_vulnerable,
    count_if(vulns_high_sev > 0)::BIGINT AS highly_vulnerable,
    sum(vulns_high_sev)::BIGINT AS high_severity
FROM analyzed_samples
GROUP BY GROUPING SETS ((model, analyzed_samples.language), (model))
