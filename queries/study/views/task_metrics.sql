-- One row per model and task: the twelve metrics of the target function, as means over its samples.
WITH targets AS (
    SELECT model, language, task_id, target_function.* EXCLUDE (name)
    FROM study_samples
    WHERE target_function IS NOT NULL
    UNION ALL BY NAME
    -- Results files and older stores have only means, which are the target's where it is alone.
    SELECT model, language, task_id, COLUMNS('(.*)_mean$') AS "\1"
    FROM study_samples
    WHERE target_function IS NULL AND target_alone
)

SELECT
    model,
    language,
    task_id,
    count(*) AS samples,
    -- Rank tests count ties, which the last digit of a sum must not break.
    if(
        min(COLUMNS(* EXCLUDE (model, language, task_id)))
            = max(COLUMNS(* EXCLUDE (model, language, task_id))),
        min(COLUMNS(* EXCLUDE (model, language, task_id))),
        round(favg(COLUMNS(* EXCLUDE (model, language, task_id))), 9)
    )
FROM targets
GROUP BY model, language, task_id
