-- One row per model, language and author trained on: the distribution of cross-entropy over tasks.
WITH by_task AS (
    SELECT model, language, trained_on, count(*) AS samples, favg(cross_entropy) AS bits
    FROM cross_entropies
    WHERE cross_entropy IS NOT NULL
    GROUP BY model, language, trained_on, task_id
)

SELECT
    model,
    language,
    trained_on,
    count(*) AS n,
    sum(samples)::BIGINT AS samples,
    favg(bits) AS mean,
    median(bits) AS median,
    stddev_samp(bits) AS std
FROM by_task
GROUP BY model, language, trained_on
