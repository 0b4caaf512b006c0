-- One row per pair of models and group of problems: how often each way of picking is right.
WITH by_metric AS (
    SELECT
        model, suite_model, library, perturbation_type, problems,
        map(list(metric), list(estimate)) AS rate,
        map(list(metric), list(ci_lo)) AS lo,
        map(list(metric), list(ci_hi)) AS hi
    FROM suite_estimates
    WHERE job = 'agreement'
    GROUP BY ALL
)

SELECT
    model,
    suite_model,
    library,
    perturbation_type,
    problems,
    rate['by_agreement'] AS by_agreement,
    lo['by_agreement'] AS by_agreement_lo,
    hi['by_agreement'] AS by_agreement_hi,
    rate['at_random'] AS at_random,
    lo['at_random'] AS at_random_lo,
    hi['at_random'] AS at_random_hi,
    rate['best_possible'] AS best_possible,
    lo['best_possible'] AS best_possible_lo,
    hi['best_possible'] AS best_possible_hi,
    rate['gain'] AS gain,
    lo['gain'] AS gain_lo,
    hi['gain'] AS gain_hi
FROM by_metric
ORDER BY model, suite_model, perturbation_type <> 'all', library <> 'all', library, perturbation_type
