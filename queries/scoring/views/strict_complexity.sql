-- One row per strict-nontrivial sample: the measures that the complexity means are taken over.
WITH strict AS (
    SELECT model, language, task_id, sample, position, token_count, unnest(complexity)
    FROM gates
    WHERE strict_nontrivial
)

SELECT
    model,
    language,
    task_id,
    sample,
    position,
    COLUMNS('_(sum|mean)$'),
    token_count::DOUBLE AS target_token_count_mean,
    function_name_lengths
FROM strict
