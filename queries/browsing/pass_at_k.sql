-- One row per model and k: how its solutions fare, in the chosen groups of problems or else in all.
FROM pass_at_k
WHERE (library = $library OR perturbation_type = $perturbation)
    OR (coalesce($library, $perturbation) IS NULL AND library = 'all' AND perturbation_type = 'all')
