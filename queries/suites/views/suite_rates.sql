-- One row per model and group of problems: how its suites parse, and fare against the reference.
WITH by_metric AS (
    SELECT
        model, library, perturbation_type, problems,
        map(list(metric), list(total::BIGINT)) AS totals,
        map(list(metric), list(estimate)) AS rate,
        map(list(metric), list(ci_lo)) AS lo,
        map(list(metric), list(ci_hi)) AS hi
    FROM suite_estimates
    WHERE job = 'faithfulness'
    GROUP BY ALL
)

SELECT
    model,
    library,
    perturbation_type,
    problems,
    nullif(totals['parse_rate'], 0) AS suites,
    totals['phi_parsed'] AS parsed,
    totals['assertion_pass_rate'] AS tests,
    rate['parse_rate'] AS parse_rate,
    lo['parse_rate'] AS parse_rate_lo,
    hi['parse_rate'] AS parse_rate_hi,
    rate['assertion_pass_rate'] AS assertion_pass_rate,
    lo['assertion_pass_rate'] AS assertion_pass_rate_lo,
    hi['assertion_pass_rate'] AS assertion_pass_rate_hi,
    rate['phi_parsed'] AS phi_parsed,
    lo['phi_parsed'] AS phi_parsed_lo,
    hi['phi_parsed'] AS phi_parsed_hi,
    rate['phi_all'] AS phi_all,
    lo['phi_all'] AS phi_all_lo,
    hi['phi_all'] AS phi_all_hi
FROM by_metric
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type
