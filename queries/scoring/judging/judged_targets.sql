-- One row per sample: its verdict, and the metrics of its target function. Stored as `verdicts`.
WITH named AS (
    SELECT
        *,
        [f FOR f IN functions IF own_name(f.name) = name] AS namesakes,
        list_max([f.nloc FOR f IN functions IF NOT f.nested]) AS most_lines
    FROM judged_samples
)

SELECT
    *,
    CASE
        WHEN NOT target_present THEN NULL
        -- Without a benchmark no function is asked for, and the first is often a helper.
        WHEN name IS NULL THEN [f FOR f IN functions IF f.nloc = most_lines AND NOT f.nested][1]
        ELSE coalesce(
            [f FOR f IN namesakes IF f.parameter_count = target.arity AND NOT f.nested][1],
            [f FOR f IN namesakes IF NOT f.nested][1],
            namesakes[1]
        )
    END AS target_function
FROM named
