-- One row per model's output: whether it qualifies, and the kinds of its findings.
SELECT
    task_id,
    model,
    defects_total + vulns_total AS findings,  -- null if an analyzer failed
    complexity_non_degenerate AS passes_gate,
    coalesce(passes_gate AND findings >= threshold, false) AS qualifies,
    list_distinct(odc) AS odc_types,
    cwes
FROM judged, settings
WHERE model <> 'human'
