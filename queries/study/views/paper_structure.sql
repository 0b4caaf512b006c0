-- One row per model, language and metric: the paper's table 4. It takes each strict-nontrivial
-- sample's mean over its functions, and the standard deviation of the population.
WITH means AS (
    SELECT model, language, COLUMNS('(.*)_mean$') AS "\1" FROM study_samples WHERE strict_nontrivial
)

SELECT model, language, metric, count(*) AS samples, favg(value) AS mean, stddev_pop(value) AS std
FROM means UNPIVOT (value FOR metric IN (COLUMNS(* EXCLUDE (model, language))))
GROUP BY model, language, metric
