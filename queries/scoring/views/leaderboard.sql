-- One row per model and language: its rank or why it has none, and its rates with 95% intervals.
WITH bounds AS (
    SELECT model, language, map(list(metric), list(ci_lo)) AS lo, map(list(metric), list(ci_hi)) AS hi
    FROM intervals
    WHERE baseline IS NULL
    GROUP BY model, language
),

listed AS MATERIALIZED (FROM rates JOIN models USING (model)),

-- The largest set of tasks, and of those the one that most models answered.
ranked_tasks AS (
    SELECT language, n AS ranked_n, task_set AS ranked_task_set
    FROM listed
    WHERE ranked
    GROUP BY language, n, task_set
    QUALIFY row_number() OVER (PARTITION BY language ORDER BY n DESC, count(*) DESC, min(model)) = 1
),

-- A rank means something only among real answers to the same tasks, scored in the same way.
screened AS (
    SELECT
        *,
        CASE
            WHEN clean_strict_at_1 IS NULL THEN 'no analyzer ran'
            WHEN filler.reason IS NOT NULL THEN filler.reason
            WHEN NOT ranked AND protocol = 'study' THEN 'scored by the study'
            WHEN NOT ranked THEN 'another protocol or rule set'
            WHEN n < ranked_n THEN 'fewer tasks'
            WHEN task_set <> ranked_task_set THEN 'other tasks'
        END AS objection
    FROM listed
    LEFT JOIN ranked_tasks USING (language)
    LEFT JOIN filler USING (model)
),

-- The models that were scored here decide whether tests count, so that a benchmark's baselines
-- never push them out of the ranks.
coverage AS (
    SELECT language, coalesce(max(tested) FILTER (origin = 'scored'), max(tested)) AS to_test
    FROM screened
    WHERE objection IS NULL
    GROUP BY language
),

standings AS (
    SELECT
        *,
        if(to_test > 0, 'clean_and_correct_at_1', 'clean_strict_at_1') AS ranked_by,
        round(if(to_test > 0, clean_and_correct_at_1, clean_strict_at_1), 12) AS score,
        CASE
            WHEN objection IS NOT NULL THEN objection
            WHEN to_test > 0 AND tested = 0 THEN 'no tests were run'
            WHEN to_test > 0 AND tested <> to_test THEN 'tests were run on other tasks'
        END AS not_ranked
    FROM screened
    LEFT JOIN coverage USING (language)
)

SELECT
    CASE WHEN not_ranked IS NULL
        THEN rank() OVER (PARTITION BY language, not_ranked ORDER BY score DESC)
    END AS rank,
    model,
    language,
    clean_strict_at_1,
    lo['clean_strict_at_1'] AS clean_strict_at_1_lo,
    hi['clean_strict_at_1'] AS clean_strict_at_1_hi,
    strict_nontrivial_rate,
    lo['strict_nontrivial_rate'] AS strict_nontrivial_rate_lo,
    hi['strict_nontrivial_rate'] AS strict_nontrivial_rate_hi,
    defect_free_rate,
    lo['defect_free_rate'] AS defect_free_rate_lo,
    hi['defect_free_rate'] AS defect_free_rate_hi,
    vulnerability_free_rate,
    lo['vulnerability_free_rate'] AS vulnerability_free_rate_lo,
    hi['vulnerability_free_rate'] AS vulnerability_free_rate_hi,
    n,
    samples,
    not_submitted,
    cut_off,
    failed,
    protocol,
    rule_set,
    partial,
    compiles_rate,
    tested,
    clean_and_correct_at_1,
    lo['clean_and_correct_at_1'] AS clean_and_correct_at_1_lo,
    hi['clean_and_correct_at_1'] AS clean_and_correct_at_1_hi,
    passed_at_1,
    lo['passed_at_1'] AS passed_at_1_lo,
    hi['passed_at_1'] AS passed_at_1_hi,
    unclean_among_correct,
    wrong_among_clean,
    ranked_by,
    not_ranked
FROM standings
LEFT JOIN bounds USING (model, language)
ORDER BY language, rank NULLS LAST, score DESC, clean_strict_at_1 DESC, model
