-- One row per model: its clean_strict_at_1 as it is, and as it would be if one rule were excluded.
-- Variable `rule`. By default, the one with the most findings. The study's frozen results give null.
WITH chosen AS (
    SELECT coalesce(getvariable('rule'), (
        SELECT rule FROM findings GROUP BY rule ORDER BY count(*) DESC, rule LIMIT 1
    )) AS excluded
),

spared AS (
    SELECT model, task_id, sample, bool_and(rule = excluded) AS breaks_no_other
    FROM findings, chosen
    GROUP BY model, task_id, sample
),

by_task AS (
    SELECT
        model,
        avg(clean_strict::INT) AS clean,
        avg(CASE WHEN protocol <> 'study' THEN
            clean_strict OR (strict_nontrivial AND static_analysis_status <> 'failed' AND breaks_no_other) IS TRUE
        END::INT) AS clean_without
    FROM gates
    LEFT JOIN spared USING (model, task_id, sample)
    GROUP BY model, task_id
)

SELECT
    model,
    excluded AS rule,
    favg(clean) AS clean_strict_at_1,
    favg(clean_without) AS without_rule,
    favg(clean_without - clean) AS gain
FROM by_task, chosen
GROUP BY model, excluded
ORDER BY without_rule DESC, model
