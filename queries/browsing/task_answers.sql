-- One row per sample that some models gave for a task: its verdict, its code and its findings.
WITH verdict AS (
    SELECT
        model, sample, language, status, submitted, finish_reason, diagnostics, compiles,
        target_token_ratio, target_ast_ratio, complexity_nloc_ratio, complexity_halstead_volume_ratio,
        static_analysis_status, failure, defects_total, vulns_total, test_outcome, test_error
    FROM gates
    WHERE task_id = $task AND model IN $models AND sample IN $samples
),

written AS (
    SELECT model, sample, code, raw_text, extra
    FROM samples
    WHERE task_id = $task AND model IN $models AND sample IN $samples
),

found AS (
    SELECT model, sample, list(findings ORDER BY line, kind, number) AS findings
    FROM findings
    WHERE task_id = $task AND model IN $models AND sample IN $samples
    GROUP BY model, sample
)

SELECT * FROM verdict LEFT JOIN written USING (model, sample) LEFT JOIN found USING (model, sample)
