-- One row per sample: its verdict, with the counts of its findings. Stored as `verdicts`.
WITH defect_types AS (
    SELECT key, list(odc_type) AS types FROM defects GROUP BY key
),

vulnerability_lists AS (
    SELECT key, list(high_severity) AS severe, flatten(list(cwes)) AS all_cwes
    FROM vulnerabilities
    GROUP BY key
),

-- A count is null if its analyzer was skipped or failed. Code that is blank or was judged
-- unparseable cannot fail.
analyzed AS (
    SELECT
        judged_structure.*,
        scoring.*,
        status IN ('empty', 'parse_error') AS settled,
        [
            e.message FOR e IN semgrep_errors
            IF keeps_partial_scans AND e.type <> 'PartialParsing'
        ][1] AS unread_by_semgrep,
        NOT structural_only AND (settled OR judged_structure.defects IS NOT NULL) AS has_defects,
        NOT structural_only AND (
            settled OR (judged_structure.vulnerabilities IS NOT NULL AND unread_by_semgrep IS NULL)
        ) AS has_vulnerabilities,
        CASE WHEN has_defects THEN coalesce(defect_types.types, []) END AS odc,
        CASE WHEN has_vulnerabilities THEN coalesce(vulnerability_lists.severe, []) END AS high,
        CASE WHEN has_vulnerabilities THEN coalesce(all_cwes, []) END AS cwe_list,
        CASE WHEN NOT settled
            THEN nullif(concat_ws('; ', failure, 'Semgrep: ' || unread_by_semgrep), '')
        END AS reason,
        CASE WHEN NOT (settled OR structural_only) THEN nullif(array_to_string(unseen, '; '), '') END
            AS blind_spot
    FROM judged_structure
    LEFT JOIN defect_types USING (key)
    LEFT JOIN vulnerability_lists USING (key)
    CROSS JOIN scoring
)

SELECT
    * EXCLUDE (failure, diagnostics, lexical_tokens, semgrep_errors),
    coalesce(diagnostics, []) AS diagnostics,
    coalesce(lexical_tokens, []) AS lexical_tokens,
    len(odc) AS defects_total,
    -- `scoring` has a column for each ODC type, such as odc_type_timing, that holds its name.
    len([t FOR t IN odc IF t = COLUMNS('^odc_type_(.*)')]) AS "def_\1",
    len(high) AS vulns_total,
    len([h FOR h IN high IF h]) AS vulns_high_sev,
    list_sort(list_distinct(cwe_list)) AS cwes,
    coalesce(len(semgrep_errors) > 0, false) AS semgrep_error,
    coalesce(semgrep_errors, []) AS semgrep_errors,
    CASE
        WHEN reason IS NOT NULL THEN 'failed'
        WHEN structural_only THEN 'skipped'
        WHEN blind_spot IS NOT NULL THEN 'partial'
        ELSE 'ok'
    END AS static_analysis_status,
    coalesce(reason, blind_spot) AS failure
FROM analyzed
