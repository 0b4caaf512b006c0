-- One row per sample, as it stands in a results file: the published fields, findings as JSON.
WITH shaped AS (
    SELECT
        model,
        task_id,
        sample,
        kind,
        number,
        CASE
            WHEN kind = 'vulnerability' THEN json_object(
                'check_id', if(benchmark_version = 'cqbench-v1', 'cqbench.rules.', '') || rule,
                'start', {line: reported.line, col: reported."column"},
                'end', {line: reported.end_line, col: reported.end_column},
                'extra', {message: message, metadata: {cwe: findings.cwes}, severity: severity},
                'submitted_line', line
            )
            WHEN language = 'python' THEN json_object(
                'type', severity,
                'line', line,
                'column', "column",
                'endLine', end_line,
                'endColumn', end_column,
                'symbol', rule,
                'message', message,
                'message-id', tag,
                'odc_category', odc_category
            )
            WHEN language = 'java' THEN json_object(
                'beginline', reported.line,
                'begincolumn', reported."column",
                'endline', reported.end_line,
                'endcolumn', reported.end_column,
                'description', message,
                'rule', rule,
                'ruleset', tag,
                'priority', try_cast(severity AS INT),
                'odc_category', odc_category,
                'submitted_line', line
            )
            ELSE json_object(
                'line', line,
                'column', "column"::VARCHAR,
                'severity', severity,
                'message', message,
                'check', rule,
                'odc_category', odc_category
            )
        END AS finding
    FROM findings
    JOIN verdicts USING (model, task_id, sample, language)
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
    gates.* EXCLUDE (defect_free, vulnerability_free, high_severity_free, clean_nonstub),
    coalesce(defect_findings, []) AS defect_findings,
    coalesce(vulnerability_findings, []) AS vulnerability_findings
FROM gates
LEFT JOIN listed USING (model, task_id, sample)
