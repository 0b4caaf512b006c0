-- One row per sample: its verdict, and the metrics of its target function. Stored as `verdicts`.
WITH named AS (
    SELECT *, [f FOR f IN functions IF own_name(f.name) = coalesce(name, target.names[1])] AS namesakes
    FROM judged_samples
)

SELECT
    *,
    CASE WHEN target_present THEN coalesce(
        [f FOR f IN namesakes IF f.parameter_count = target.arity AND NOT f.nested][1],
        [f FOR f IN namesakes IF NOT f.nested][1],
        namesakes[1]
    ) END AS target_function
FROM named
