-- One row per piece of code with a computable function: the twelve metrics over its functions.
WITH functions AS (
    SELECT key, generate_subscripts(functions, 1) AS number, unnest(functions, recursive := true)
    FROM facts
),

-- In order, so that a sum is the same to the last digit on every run.
listed AS (
    SELECT key, list(COLUMNS(* EXCLUDE (key, number, name, nested)) ORDER BY number)
    FROM functions
    GROUP BY key
)

SELECT
    key,
    list_sum(COLUMNS(* EXCLUDE key)) AS "\0_sum",
    list_avg(COLUMNS(* EXCLUDE key)) AS "\0_mean",
    list_median(COLUMNS(* EXCLUDE key)) AS "\0_median",
    list_min(COLUMNS(* EXCLUDE key)) AS "\0_min",
    list_max(COLUMNS(* EXCLUDE key)) AS "\0_max"
FROM listed
