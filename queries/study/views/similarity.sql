-- One row per model and language: its similarity to the reference, as means over tasks.
WITH by_task AS (
    SELECT
        model,
        language,
        reference,
        count(*) AS samples,
        favg(crystal_bleu) AS crystal_bleu,
        favg(edit_similarity) AS edit_similarity,
        avg(exact_match::INT) AS exact_match
    FROM similarities
    WHERE exact_match IS NOT NULL
    GROUP BY model, language, reference, task_id
)

SELECT
    model,
    language,
    reference,
    count(*) AS n,
    sum(samples)::BIGINT AS samples,
    favg(crystal_bleu) AS crystal_bleu,
    favg(edit_similarity) AS edit_similarity,
    favg(exact_match) AS exact_match
FROM by_task
GROUP BY model, language, reference
