-- One row per counted finding of a sample. Stored as `findings`.
WITH counted AS (
    SELECT 'defect' AS kind, *, finding.severity, finding.tag FROM defects
    UNION ALL BY NAME
    SELECT 'vulnerability' AS kind, * FROM vulnerabilities
),

placed AS (
    SELECT
        *,
        {
            line: finding.line,
            "column": finding."column",
            end_line: finding.end_line,
            end_column: finding.end_column
        } AS analyzed,
        coalesce(finding.submitted, analyzed) AS submitted
    FROM counted
)

SELECT
    model,
    task_id,
    sample,
    language,
    kind,
    number,
    rule,
    odc_type,
    odc_category,
    cwes,
    severity,
    high_severity,
    finding.message,
    unnest(placed.submitted),
    if(submitted_lines, placed.submitted, analyzed) AS reported,
    tag,
    shared
FROM placed
JOIN samples USING (key)
CROSS JOIN (SELECT submitted_lines FROM scoring)
