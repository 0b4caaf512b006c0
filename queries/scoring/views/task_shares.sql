-- One row per model, language, rate and share: on how many tasks the model has that share.
SELECT model, coalesce(language, 'all') AS language, metric, share, count(*) AS tasks
FROM (SELECT * FROM task_rates UNPIVOT (share FOR metric IN (COLUMNS('_rate$|_at_1$')))) AS shares
GROUP BY model, metric, share, ROLLUP (shares.language)
