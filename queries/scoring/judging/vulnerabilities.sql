-- One row per vulnerability in a piece of code: a finding of a rule with a CWE, counted once.
WITH found AS (
    SELECT
        key,
        language,
        unnest(vulnerabilities) AS finding,
        generate_subscripts(vulnerabilities, 1) AS number,
        counts_by_text
    FROM facts, scoring
    WHERE keeps_partial_scans OR len(semgrep_errors) = 0
),

classes AS (
    SELECT rule, severity, cwes_of(cwe_entries) AS cwes
    FROM security_rules
)

SELECT
    key,
    language,
    number,
    rule,
    cwes,
    severity,
    is_high(severity) AS high_severity,
    min(rule) OVER alike <> max(rule) OVER alike AS shared,
    finding
FROM found
JOIN classes ON classes.rule = finding.rule
WINDOW alike AS (PARTITION BY key, cwes, severity, if(counts_by_text, finding.tag, ''))
QUALIFY number = min(number) OVER alike
