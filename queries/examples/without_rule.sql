-- One row per model: its clean_strict_at_1 as it is, and as it would be if one rule were excluded.
-- Variable `rule`. By default, the one with the most findings. The study's frozen results give null,
-- as do findings that do not record whether another rule reports them too.
WITH chosen AS (
    SELECT coalesce(getvariable('rule'), (
        SELECT rule FROM findings GROUP BY rule ORDER BY count(*) DESC, rule LIMIT 1
    )) AS excluded
),

spared AS (
    SELECT model, task_id, sample, CASE
        WHEN bool_or(rule <> excluded OR shared) THEN false
        WHEN NOT bool_or(kind = 'vulnerability' AND shared IS NULL) THEN true
    END AS breaks_no_other
    FROM findings, chosen
    GROUP BY model, task_id, sample
),

rejudged AS (
    SELECT
        model,
        task_id,
        clean_strict,
        CASE
            WHEN protocol = 'study' THEN NULL
            WHEN strict_nontrivial AND static_analysis_status = 'ok' AND spared.model IS NOT NULL
                THEN breaks_no_other
            ELSE clean_strict
        END AS clean_without
    FROM gates
    LEFT JOIN spared USING (model, task_id, sample)
),

by_task AS (
    SELECT
        model,
        avg(clean_strict::INT) AS clean,
        avg(clean_without::INT) AS clean_without,
        count(clean_without) = count(*) AS known
    FROM rejudged
    GROUP BY model, task_id
)

SELECT
    model,
    excluded AS rule,
    favg(clean) AS clean_strict_at_1,
    if(bool_and(known), favg(clean_without), NULL) AS without_rule,
    if(bool_and(known), favg(clean_without - clean), NULL) AS gain
FROM by_task, chosen
GROUP BY model, excluded
ORDER BY without_rule DESC, model
