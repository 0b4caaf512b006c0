-- One row per pair of models: how often its pick is right, in the chosen groups of problems or else in all.
FROM agreement
WHERE (library = $library OR perturbation_type = $perturbation)
    OR (coalesce($library, $perturbation) IS NULL AND library = 'all' AND perturbation_type = 'all')
