-- One row per model, language and ODC type: the share of tasks with a defect of that type.
WITH by_task AS (
    SELECT
        model,
        language,
        avg(if(defect_free IS NULL, NULL, coalesce(COLUMNS('^def_') > 0, false))::INT)
    FROM gates
    GROUP BY model, language, task_id
),

by_language AS (
    SELECT model, coalesce(language, 'all') AS language, favg(COLUMNS('^def_'))
    FROM by_task
    GROUP BY GROUPING SETS ((model, by_task.language), (model))
)

SELECT * FROM by_language UNPIVOT INCLUDE NULLS (incidence FOR odc IN (COLUMNS('^def_')))
