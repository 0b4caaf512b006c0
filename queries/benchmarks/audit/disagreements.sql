-- One row per sample and comparison: the causes of their disagreement, which may be none.
-- A cause is read off the two verdicts and the code: it is the likely one, and is not proved.
WITH marked AS (
    SELECT
        compared.*,
        comparison = 'published vs corrected' AS across_protocols,
        across_protocols AND regexp_matches(code, markers) AS has_marker,
        protocol_differences[compared.language] AS protocol_difference
    FROM compared
    JOIN samples USING (model, task_id, sample)
    CROSS JOIN known_causes
),

explained AS (
    SELECT
        *,
        CASE WHEN a.status <> b.status THEN 'gates: ' || a.status || ' -> ' || b.status END AS gates,
        CASE
            WHEN (a.static_analysis_status = 'failed') <> (b.static_analysis_status = 'failed')
                THEN 'an analyzer failed on one side'
            WHEN (a.static_analysis_status = 'partial') <> (b.static_analysis_status = 'partial')
                THEN 'the analysis is partial on one side'
        END AS failure,
        CASE WHEN a.defects_total <> b.defects_total THEN 'defects: ' || CASE
            WHEN has_marker THEN 'suppression marker'
            WHEN across_protocols AND protocol_difference IS NOT NULL THEN protocol_difference
            ELSE if(b.defects_total > a.defects_total, 'more', 'fewer') || ' are found'
        END END AS defects,
        CASE WHEN a.vulns_total <> b.vulns_total THEN 'vulnerabilities: ' || CASE
            WHEN (a.semgrep_error OR b.semgrep_error) AND least(a.vulns_total, b.vulns_total) = 0
                THEN 'erased by a Semgrep error'
            -- The study's results list no CWEs, and count as `corrected` does.
            WHEN a.protocol <> b.protocol AND least(a.vulns_total, b.vulns_total) > 0 AND if(
                across_protocols, a.cwes = b.cwes, a.vulns_total > b.vulns_total
            ) THEN 'counted once per CWE and severity'
            WHEN has_marker THEN 'suppression marker'
            ELSE if(b.vulns_total > a.vulns_total, 'more', 'fewer') || ' are found'
        END END AS vulnerabilities
    FROM marked
)

SELECT
    comparison,
    model,
    task_id,
    language,
    [c FOR c IN [gates, failure, defects, vulnerabilities] IF c IS NOT NULL] AS causes
FROM explained
UNION ALL
SELECT
    'difficulty vs corrected',
    model,
    task_id,
    language,
    CASE sign(defects_total + vulns_total - findings)
        WHEN 1 THEN ['findings: more are found']
        WHEN -1 THEN ['findings: fewer are found']
        ELSE []
    END
FROM stated
JOIN rescored USING (model, task_id)
WHERE protocol = 'corrected' AND submitted
