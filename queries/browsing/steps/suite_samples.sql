-- One row per test suite or solution: how it fared, and its first error.
WITH failures AS (
    SELECT
        model,
        instance_id,
        sample,
        arg_min(error, test_idx) AS first_error,
        list(DISTINCT error_kind(error)) AS error_kinds
    FROM faithfulness
    WHERE NOT ref_pass
    GROUP BY ALL
),

suites AS (
    SELECT
        'suite' AS kind,
        model,
        instance_id,
        sample,
        CASE WHEN faithful THEN 'faithful' WHEN tests > 0 THEN 'unfaithful' ELSE 'not parsed' END
            AS outcome,
        tests,
        tests_passed,
        coalesce(parse_error, first_error) AS error,
        error_kinds
    FROM suite_verdicts
    LEFT JOIN rollouts USING (model, instance_id, sample)
    LEFT JOIN failures USING (model, instance_id, sample)
),

solutions AS (
    SELECT
        'solution' AS kind,
        model,
        instance_id,
        sample,
        if(passed, 'correct', 'wrong') AS outcome,
        error,
        CASE WHEN NOT passed THEN [error_kind(error)] END AS error_kinds
    FROM correctness
)

SELECT judged.*, library, perturbation_type
FROM (FROM suites UNION ALL BY NAME FROM solutions) AS judged
JOIN problems USING (instance_id)
