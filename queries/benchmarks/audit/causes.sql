-- One row per comparison: how many samples disagree, and which, by cause and language.
WITH by_cause AS (
    SELECT
        comparison,
        cause,
        language,
        list(struct_pack(model, task_id) ORDER BY task_id, model) AS samples
    FROM (SELECT *, unnest(causes) AS cause FROM disagreements)
    GROUP BY comparison, cause, language
),

listed AS (
    SELECT
        comparison,
        list(struct_pack(cause, language, samples) ORDER BY len(samples) DESC, cause, language)
            AS causes
    FROM by_cause
    GROUP BY comparison
),

totals AS (
    SELECT comparison, count(*) AS compared, count(*) FILTER (len(causes) > 0) AS disagreeing
    FROM disagreements
    GROUP BY comparison
)

SELECT comparison, compared, disagreeing, coalesce(causes, []) AS causes
FROM totals
LEFT JOIN listed USING (comparison)
ORDER BY comparison DESC
