-- One row per model and task: the share of its samples that pass each gate. The unit of resampling.
SELECT
    model,
    language,
    task_id,
    count(*) AS samples,
    count_if(static_analysis_status = 'failed')::BIGINT AS failed,
    count_if(static_analysis_status = 'partial')::BIGINT AS partial,
    count_if(NOT submitted)::BIGINT AS not_submitted,
    -- How OpenAI, Anthropic, Gemini and Inspect say that a reply met a limit of tokens.
    sum((lower(finish_reason) IN (
        'length', 'max_tokens', 'max_output_tokens', 'model_context_window_exceeded', 'model_length'
    ))::INT)::BIGINT AS cut_off,
    avg(submitted::INT) AS submitted_rate,
    avg(parseable::INT) AS parseable_rate,
    avg(target_present::INT) AS target_present_rate,
    avg(nonstub::INT) AS nonstub_rate,
    avg(strict_nontrivial::INT) AS strict_nontrivial_rate,
    avg(defect_free::INT) AS defect_free_rate,
    avg(vulnerability_free::INT) AS vulnerability_free_rate,
    avg(high_severity_free::INT) AS high_severity_free_rate,
    avg(clean_nonstub::INT) AS clean_nonstub_at_1,
    avg(clean_strict::INT) AS clean_strict_at_1,
    avg(passed::INT) AS passed_at_1,
    avg(clean_and_correct::INT) AS clean_and_correct_at_1,
    avg(compiles::INT) AS compiles_rate,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT defect_free)::INT)
        AS strict_with_defect,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT vulnerability_free)::INT)
        AS strict_with_vulnerability,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT high_severity_free)::INT)
        AS strict_with_high_severity
FROM gates
GROUP BY model, language, task_id
