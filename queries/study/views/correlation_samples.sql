-- One row per fully analyzed sample with a measurable function: its predictors and its outcomes.
WITH own AS (
    SELECT model, language, task_id, sample, cross_entropy AS naturalness
    FROM cross_entropies
    WHERE trained_on = model
)

SELECT
    model,
    language,
    task_id,
    sample,
    sample_nloc,
    COLUMNS('(.*)_mean$') AS "\1",
    naturalness,
    COLUMNS('^(defects_total|def_.*|vulns_.*)$')
FROM study_samples
LEFT JOIN sample_sizes USING (model, language, task_id, sample)
LEFT JOIN own USING (model, language, task_id, sample)
WHERE analyzed AND nloc_mean IS NOT NULL
