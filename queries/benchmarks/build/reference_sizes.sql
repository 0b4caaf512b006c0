-- One row per source tuple, in order: the sizes of its human code.
SELECT
    task_id,
    token_count,
    ast_node_count,
    statement_count,
    {nloc_mean: mean_nloc, halstead_volume_mean: mean_volume} AS complexity
FROM judged_structure
WHERE model = 'human'
ORDER BY position
