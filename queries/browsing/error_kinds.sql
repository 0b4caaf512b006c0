-- One row per model and kind of error, in the chosen groups of problems or else in all.
FROM error_kinds
WHERE (library = $library OR perturbation_type = $perturbation)
    OR (coalesce($library, $perturbation) IS NULL AND library = 'all' AND perturbation_type = 'all')
