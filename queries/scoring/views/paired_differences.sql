-- One row per pair, language, rate and difference: on how many tasks the two differ by that much.
WITH chosen AS (FROM pairs), shares AS (FROM task_rates)

SELECT model, baseline, language, metric, unnest(differences) AS difference, unnest(counts) AS tasks
FROM differences_between('chosen', 'shares')
