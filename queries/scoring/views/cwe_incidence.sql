-- One row per model, language and CWE that occurs: the share of tasks with such a vulnerability.
WITH hits AS (
    SELECT model, language, task_id, unnest(cwes) AS cwe FROM gates
),

summed AS (
    SELECT model, coalesce(language, 'all') AS language, cwe, fsum(1 / samples) AS tasks
    FROM hits
    JOIN task_rates USING (model, language, task_id)
    GROUP BY GROUPING SETS ((model, hits.language, cwe), (model, cwe))
)

SELECT model, language, cwe, tasks / n AS incidence
FROM summed
JOIN rates USING (model, language)
