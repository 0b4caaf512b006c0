-- One row per sample: its target, the structural gates and the complexity gate.
-- A sample that answers no benchmark has no row in `tasks`, so no signature and no reference.
WITH candidates AS (
    SELECT
        samples.model,
        samples.task_id,
        samples.sample,
        samples.submitted,
        samples.finish_reason,
        tasks.* EXCLUDE (task_id, language),
        facts.* EXCLUDE (parseable, token_count),
        -- Blank code and code past a limit were never parsed.
        coalesce(facts.parseable OR accepted, false)
            AND NOT (rejects_broken_code AND coalesce(refused, false)) AS parseable,
        facts.parseable IS NULL AND NOT blank AS unmeasured,
        coalesce(facts.token_count, 0) AS token_count,
        -- Without a signature the target is a function that was left unwritten, or else the first
        -- that does some work. Code with no function is judged by `has_statements`.
        tasks.name IS NULL AND coalesce(has_statements AND len(definitions) = 0, false) AS is_script,
        CASE WHEN tasks.name IS NULL
            THEN [d FOR d IN definitions IF d.explicit_stub AND NOT d.may_be_empty]
                || [d FOR d IN definitions IF NOT (d.explicit_stub OR d.constant_noop_only)]
                || definitions
            ELSE [d FOR d IN definitions IF list_contains(d.names, tasks.name)]
        END AS named,
        [d FOR d IN named IF d.arity = coalesce(tasks.arity, d.arity)] AS right_arity,
        coalesce(right_arity[1], named[1]) AS target
    FROM samples
    LEFT JOIN tasks USING (task_id)
    JOIN facts USING (key)
    CROSS JOIN scoring
),

measured AS (
    SELECT
        *,
        target IS NOT NULL OR is_script AS target_present,
        right_arity[1] IS NOT NULL OR is_script AS target_matches_arity,
        coalesce(target.explicit_stub, blank) AS explicit_stub,
        coalesce(target.constant_noop_only, false) AS constant_noop_only,
        coalesce(target.ast_node_count, 0) AS ast_node_count,
        coalesce(target.statement_count, 0) AS statement_count,
        list_avg([f.nloc FOR f IN functions]) AS mean_nloc,
        list_avg([f.halstead_volume FOR f IN functions]) AS mean_volume,
        mean_nloc > 0 AND mean_volume > 0
            AND reference_nloc > 0 AND reference_halstead_volume > 0 AS comparable
    FROM candidates
),

ratios AS (
    SELECT
        *,
        CASE
            WHEN blank THEN 0.0
            WHEN has_tree AND reference_token_count > 0 THEN token_count / reference_token_count
        END AS target_token_ratio,
        CASE
            WHEN blank THEN 0.0
            WHEN has_tree AND reference_ast_node_count > 0
                THEN ast_node_count / reference_ast_node_count
        END AS target_ast_ratio,
        CASE WHEN comparable THEN mean_nloc / reference_nloc END AS complexity_nloc_ratio,
        CASE WHEN comparable THEN mean_volume / reference_halstead_volume END
            AS complexity_halstead_volume_ratio
    FROM measured
)

SELECT
    *,
    coalesce(statement_count <= 2 AND target_token_ratio < 0.1 AND target_ast_ratio < 0.1, false)
        AS undersized,
    parseable AND target_matches_arity AND NOT explicit_stub AS nonstub,
    nonstub AND NOT constant_noop_only AND NOT undersized AS structural_strict_nontrivial,
    coalesce(
        complexity_nloc_ratio >= 0.1 OR complexity_halstead_volume_ratio >= 0.1,
        NOT reference_has_complexity,
        true
    ) AS complexity_non_degenerate,
    structural_strict_nontrivial AND complexity_non_degenerate AS strict_nontrivial,
    CASE
        WHEN blank THEN 'empty'
        WHEN unmeasured THEN 'failed'
        WHEN NOT parseable THEN 'parse_error'
        WHEN NOT target_present THEN 'target_missing'
        WHEN NOT target_matches_arity THEN 'arity_mismatch'
        WHEN explicit_stub THEN 'explicit_stub'
        WHEN constant_noop_only THEN 'constant_noop'
        WHEN undersized THEN 'undersized'
        WHEN NOT complexity_non_degenerate THEN 'complexity_degenerate'
        ELSE 'nontrivial'
    END AS status
FROM ratios
