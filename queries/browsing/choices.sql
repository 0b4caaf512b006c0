-- One row per filter: the values that it can take. Of a kept column, the hundred commonest.
WITH distinct_values AS (
    SELECT list(DISTINCT COLUMNS('^(language|stratum|status|outcome|test_outcome)$')) FROM answers
),

kept_values AS (
    SELECT 'column.' || entry.key AS name, entry.value AS choice
    FROM (SELECT unnest(map_entries(kept)) AS entry FROM answers)
    GROUP BY name, choice
    QUALIFY row_number() OVER (PARTITION BY name ORDER BY count(*) DESC, choice) <= 100
),

choices AS (
    SELECT name, unnest(own) AS choice FROM distinct_values UNPIVOT (own FOR name IN (COLUMNS(*)))
    UNION SELECT 'model', model FROM models
    UNION SELECT 'cwe', unnest(cwes) FROM answers
    UNION SELECT 'suites.model', model FROM suite_samples
    UNION SELECT 'suites.library', library FROM problems
    UNION SELECT 'suites.perturbation', perturbation_type FROM problems
    UNION SELECT 'suites.error', unnest(error_kinds) FROM suite_samples
    UNION FROM kept_values
)

SELECT name, list(choice ORDER BY natural_order(choice), choice) AS choices
FROM choices
WHERE choice IS NOT NULL
GROUP BY name
ORDER BY name
