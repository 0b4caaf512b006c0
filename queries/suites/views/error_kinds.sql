-- One row per model, group of problems and kind of error: the share of all tests that end in it.
SELECT
    model,
    library,
    perturbation_type,
    metric[length('error:') + 1:] AS kind,
    hits::BIGINT AS tests,
    estimate AS share,
    ci_lo AS share_lo,
    ci_hi AS share_hi
FROM suite_estimates
WHERE job = 'faithfulness' AND starts_with(metric, 'error:') AND hits > 0
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type, tests DESC, kind
