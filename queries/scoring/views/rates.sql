-- One row per model and language, and one for `all` that pools the tasks: means over tasks.
SELECT
    model,
    coalesce(language, 'all') AS language,
    count(*) AS n,
    sum(samples)::BIGINT AS samples,
    sum(failed)::BIGINT AS failed,
    sum(partial)::BIGINT AS partial,
    sum(not_submitted)::BIGINT AS not_submitted,
    sum(cut_off)::BIGINT AS cut_off,
    favg(COLUMNS('_rate$|_at_1$')),
    favg(1 - task_rates.defect_free_rate) AS defect_incidence_all,
    favg(1 - task_rates.vulnerability_free_rate) AS vulnerability_incidence_all,
    favg(1 - task_rates.high_severity_free_rate) AS high_severity_incidence_all,
    -- An empty answer has no findings, so these say more about the code than the three above.
    fsum(strict_with_defect) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS defect_incidence_strict,
    fsum(strict_with_vulnerability) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS vulnerability_incidence_strict,
    fsum(strict_with_high_severity) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS high_severity_incidence_strict,
    count(task_rates.passed_at_1) AS tested,
    1 - fsum(task_rates.clean_and_correct_at_1) / nullif(fsum(task_rates.passed_at_1), 0)
        AS unclean_among_correct,
    1 - fsum(task_rates.clean_and_correct_at_1) / nullif(
        fsum(task_rates.clean_strict_at_1) FILTER (task_rates.passed_at_1 IS NOT NULL), 0
    ) AS wrong_among_clean,
    hash(sum(hash(task_id))) AS task_set
FROM task_rates
GROUP BY GROUPING SETS ((model, task_rates.language), (model))
