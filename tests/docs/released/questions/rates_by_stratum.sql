-- One row per stratum and model: its rates on that stratum's tasks.
SELECT
    stratum,
    model,
    count(*) AS n,
    favg(clean_strict_at_1) AS clean_strict_at_1,
    favg(strict_nontrivial_rate) AS strict_nontrivial_rate,
    favg(defect_free_rate) AS defect_free_rate,
    favg(vulnerability_free_rate) AS vulnerability_free_rate
FROM task_rates
JOIN tasks USING (task_id)
GROUP BY stratum, model
ORDER BY stratum, clean_strict_at_1 DESC, model
