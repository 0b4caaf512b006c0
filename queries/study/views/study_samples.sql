-- One row per sample: what the study reads of its verdict. The study's other views start here.
WITH judged AS (
    SELECT
        verdicts.*,
        tasks.name,
        -- A missing answer is not clean code, and what a failed or partial analysis found is no
        -- count of what there is.
        submitted IS NOT false
            AND static_analysis_status NOT IN ('failed', 'partial', 'skipped')
            AND defects_total + vulns_total IS NOT NULL AS analyzed,
        unnest(complexity)
    FROM verdicts
    LEFT JOIN tasks USING (task_id)
)

SELECT
    model,
    language,
    task_id,
    sample,
    submitted IS NOT false AS submitted,
    parseable,
    target_present,
    strict_nontrivial,
    static_analysis_status,
    analyzed,
    if(analyzed, COLUMNS('^(defects_total|def_.*|vulns_.*)$'), NULL),
    COLUMNS('_mean$'),
    target_function,
    coalesce(
        target_present AND function_count_computable = 1
            AND coalesce(own_name(function_names[1]) = name, true),
        false
    ) AS target_alone
FROM judged
