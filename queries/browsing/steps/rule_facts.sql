-- One row per language and rule that occurs: what kind of fault it finds, and one of its messages.
SELECT
    language,
    rule,
    min(kind) AS kind,
    min(odc_type) AS odc_type,
    min(cwes) AS cwes,
    min(severity) AS severity,
    min(tag) AS tag,
    min(message) AS message
FROM findings
WHERE rule IS NOT NULL
GROUP BY language, rule
