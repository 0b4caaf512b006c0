-- One row per model, language and metric of the target function: its distribution over tasks.
SELECT
    model,
    language,
    metric,
    count(*) AS n,
    sum(samples)::BIGINT AS samples,
    favg(value) AS mean,
    min(value) AS minimum,
    median(value) AS median,
    quantile_cont(value, 0.9) AS p90,
    max(value) AS maximum,
    stddev_samp(value) AS std
FROM task_metrics UNPIVOT (value FOR metric IN (COLUMNS(* EXCLUDE (model, language, task_id, samples))))
GROUP BY model, language, metric
