-- One row per sample: what lists are filtered by, and add up.
WITH broken AS (
    SELECT model, task_id, sample, list(DISTINCT rule) AS rules
    FROM findings
    WHERE rule IS NOT NULL
    GROUP BY ALL
),

-- Longer values are prose, such as prompts, and nothing to filter by.
short_columns AS (
    SELECT
        model,
        task_id,
        sample,
        map_from_entries([e FOR e IN map_entries(extra) IF length(e.value) <= 60]) AS kept
    FROM samples
    WHERE extra IS NOT NULL
)

SELECT
    model,
    task_id,
    sample,
    language,
    count(*) OVER (PARTITION BY model, task_id) > 1 AS has_siblings,
    stratum,
    status,
    outcome,
    submitted, parseable, target_present, nonstub, strict_nontrivial,
    defect_free, vulnerability_free, high_severity_free,
    clean_nonstub, clean_strict, passed, clean_and_correct, compiles,
    test_outcome,
    defects_total,
    vulns_total,
    COLUMNS('^def_'),
    cwes,
    -- Null where they are not known: the study's frozen results have counts alone.
    CASE WHEN protocol <> 'study' AND defects_total + vulns_total IS NOT NULL
        THEN coalesce(rules, [])
    END AS rules,
    kept
FROM sample_outcomes
LEFT JOIN broken USING (model, task_id, sample)
LEFT JOIN short_columns USING (model, task_id, sample)
