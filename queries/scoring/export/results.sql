-- One row per sample, as it stands in a results file: the published fields, findings as JSON.
-- cqbench/scoring/finding_keys.py defines the macros, which give a finding its analyzer's keys.
WITH reported_findings AS (
    SELECT
        findings.* EXCLUDE (rule, line, "column", end_line, end_column),
        if(kind = 'vulnerability' AND benchmark_version = 'cqbench-v1', official_rule(rule), rule)
            AS rule,
        unnest(reported),
        findings.line AS submitted_line
    FROM findings
    JOIN verdicts USING (model, task_id, sample, language)
),

shaped AS (
    SELECT *, if(kind = 'defect', defect_json(f), vulnerability_json(f)) AS finding
    FROM reported_findings AS f
),

listed AS (
    SELECT
        model,
        task_id,
        sample,
        list(finding ORDER BY number) FILTER (kind = 'defect') AS defect_findings,
        list(finding ORDER BY number) FILTER (kind = 'vulnerability') AS vulnerability_findings
    FROM shaped
    GROUP BY ALL
)

SELECT
    gates.* EXCLUDE (
        defect_free, vulnerability_free, high_severity_free, clean_nonstub, target_function
    ),
    coalesce(defect_findings, []) AS defect_findings,
    coalesce(vulnerability_findings, []) AS vulnerability_findings
FROM gates
LEFT JOIN listed USING (model, task_id, sample)
