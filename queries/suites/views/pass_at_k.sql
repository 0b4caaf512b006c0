-- One row per model, group of problems and k: the chance that one of k solutions is correct.
SELECT
    model,
    library,
    perturbation_type,
    problems,
    try_cast(split_part(metric, '@', 2) AS INTEGER) AS k,
    estimate AS pass_at_k,
    ci_lo AS pass_at_k_lo,
    ci_hi AS pass_at_k_hi
FROM suite_estimates
WHERE job = 'correctness'
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type, k
