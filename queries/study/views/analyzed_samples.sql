-- One row per sample whose analysis was complete: its counts, and its share of its task.
SELECT
    model,
    language,
    task_id,
    sample,
    COLUMNS('^(defects_total|def_.*|vulns_.*)$'),
    len(list_filter([*COLUMNS('^def_')], lambda found: found > 0)) AS odc_types,
    1 / count(*) OVER (PARTITION BY model, language, task_id) AS weight
FROM study_samples
WHERE analyzed
