-- One row per task that no model passes: none has a clean sample of it.
-- Variable `except`: a model to leave out, such as the one that holds the reference solutions.
SELECT
    task_id,
    language,
    stratum,
    count(DISTINCT model) AS models,
    count(*) AS samples,
    count_if(strict_nontrivial)::BIGINT AS strict_nontrivial_samples
FROM gates
WHERE clean_strict IS NOT NULL AND model IS DISTINCT FROM getvariable('except')
GROUP BY task_id, language, stratum
HAVING NOT bool_or(clean_strict)
ORDER BY task_id
