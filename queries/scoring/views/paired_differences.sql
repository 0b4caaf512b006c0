-- One row per pair, language, rate and difference: on how many tasks the two differ by that much.
WITH shares AS MATERIALIZED (
    SELECT model, language, task_id, COLUMNS('_rate$|_at_1$') FROM task_rates
),

-- All ten differences of a task at once: far fewer distinct rows than tasks.
patterns AS (
    SELECT
        pairs.model,
        pairs.baseline,
        ours.language,
        ours.submitted_rate - theirs.submitted_rate AS submitted_rate,
        ours.parseable_rate - theirs.parseable_rate AS parseable_rate,
        ours.target_present_rate - theirs.target_present_rate AS target_present_rate,
        ours.nonstub_rate - theirs.nonstub_rate AS nonstub_rate,
        ours.strict_nontrivial_rate - theirs.strict_nontrivial_rate AS strict_nontrivial_rate,
        ours.defect_free_rate - theirs.defect_free_rate AS defect_free_rate,
        ours.vulnerability_free_rate - theirs.vulnerability_free_rate AS vulnerability_free_rate,
        ours.high_severity_free_rate - theirs.high_severity_free_rate AS high_severity_free_rate,
        ours.clean_nonstub_at_1 - theirs.clean_nonstub_at_1 AS clean_nonstub_at_1,
        ours.clean_strict_at_1 - theirs.clean_strict_at_1 AS clean_strict_at_1,
        count(*) AS tasks
    FROM pairs
    JOIN shares AS ours ON ours.model = pairs.model
    JOIN shares AS theirs ON theirs.model = pairs.baseline AND theirs.task_id = ours.task_id
    GROUP BY ALL
),

-- Rounded, so that 0.3 - 0.1 and 0.2 - 0 are one difference.
differences AS (
    SELECT model, baseline, language, metric, round(difference, 12) + 0 AS difference, tasks
    FROM patterns UNPIVOT (difference FOR metric IN (COLUMNS('_rate$|_at_1$')))
)

SELECT
    model,
    baseline,
    coalesce(language, 'all') AS language,
    metric,
    difference,
    sum(tasks)::BIGINT AS tasks
FROM differences
GROUP BY model, baseline, metric, difference, ROLLUP (differences.language)
