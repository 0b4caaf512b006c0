-- One row per source tuple, in order: its stratum, and the reason if it is dropped.
WITH human AS (
    SELECT task_id, position, name, status, strict_nontrivial
    FROM judged_structure
    WHERE model = 'human'
),

assessed AS (
    SELECT
        *,
        CASE
            WHEN has_tests THEN 'tested'
            WHEN len(consensus_odc) > 0 AND len(consensus_cwes) > 0 THEN 'mixed_consensus'
            WHEN len(consensus_odc) > 0 THEN 'defect_consensus'
            WHEN len(consensus_cwes) > 0 THEN 'vulnerability_consensus'
            ELSE 'no_consensus'
        END AS stratum,
        CASE
            WHEN NOT documented THEN 'blank_docstring'
            WHEN name = '' THEN 'no_function'
            WHEN NOT strict_nontrivial THEN 'reference_fails_gates'
            WHEN stratum = 'no_consensus' AND NOT keep_all THEN 'no_consensus'
        END AS fault
    FROM tuples
    JOIN human USING (task_id)
    LEFT JOIN evidence USING (task_id)
    CROSS JOIN settings
)

SELECT
    task_id,
    content,
    stratum,
    CASE
        -- Scores on such a set of problems are comparable only if it is whole.
        WHEN has_tests THEN NULL
        WHEN fault IS NOT NULL THEN fault
        WHEN content IN (FROM earlier_tasks)
            OR position > min(position) OVER (PARTITION BY content, fault) THEN 'duplicate'
    END AS reason,
    CASE WHEN fault IN ('no_function', 'reference_fails_gates') THEN status END AS detail,
    CASE WHEN model_issue_counts IS NOT NULL THEN struct_pack(
        score,
        model_issue_counts,
        complexity_qualified_models,
        difficulty_qualified_models,
        consensus_odc,
        consensus_cwes
    ) END AS difficulty,
    coalesce(failed_outputs, 0) AS failed_outputs
FROM assessed
ORDER BY position
