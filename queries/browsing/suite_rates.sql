-- One row per model: how its suites fare, in the chosen groups of problems or else in all.
FROM suite_rates
WHERE (library = $library OR perturbation_type = $perturbation)
    OR (coalesce($library, $perturbation) IS NULL AND library = 'all' AND perturbation_type = 'all')
