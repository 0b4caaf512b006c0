-- One row per source tuple with a model's output: how hard it was, and what its models share.
WITH pooled AS (
    SELECT
        task_id,
        list(findings ORDER BY findings DESC NULLS LAST) FILTER (passes_gate)[2] AS score,
        map_from_entries(list((model, findings) ORDER BY model)) AS model_issue_counts,
        map_from_entries(list((model, passes_gate) ORDER BY model)) AS complexity_qualified_models,
        map_from_entries(list((model, qualifies) ORDER BY model)) AS difficulty_qualified_models,
        coalesce(flatten(list(odc_types) FILTER (qualifies)), []) AS all_types,
        coalesce(flatten(list(cwes) FILTER (qualifies)), []) AS all_cwes,
        count(*) FILTER (findings IS NULL) AS failed_outputs
    FROM model_outputs
    GROUP BY task_id
)

-- An output names each kind once, so a kind that comes twice is shared.
SELECT
    * EXCLUDE (all_types, all_cwes, labels),
    list_sort([
        labels[kind]
        FOR kind IN list_distinct(all_types) IF len([t FOR t IN all_types IF t = kind]) >= 2
    ]) AS consensus_odc,
    list_sort([
        kind FOR kind IN list_distinct(all_cwes) IF len([c FOR c IN all_cwes IF c = kind]) >= 2
    ]) AS consensus_cwes
FROM pooled
CROSS JOIN (SELECT map_from_entries(list((odc_type, label))) AS labels FROM odc_types)
