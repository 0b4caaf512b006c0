-- One row per model, group of problems and k: the chance that one of k solutions is correct.
WITH coverage AS (
    SELECT model, library, perturbation_type, count(DISTINCT instance_id) AS answered
    FROM correctness
    JOIN problem_groups USING (instance_id)
    GROUP BY ALL
)

SELECT
    model,
    library,
    perturbation_type,
    problems,
    try_cast(split_part(metric, '@', 2) AS INTEGER) AS k,
    estimate AS pass_at_k,
    ci_lo AS pass_at_k_lo,
    ci_hi AS pass_at_k_hi,
    coalesce(answered, 0) AS answered
FROM suite_estimates
LEFT JOIN coverage USING (model, library, perturbation_type)
WHERE job = 'correctness'
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type, k
