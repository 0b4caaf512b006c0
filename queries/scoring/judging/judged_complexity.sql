-- One row per piece of code: the `complexity` object of its results.
WITH counted AS (
    SELECT
        key,
        language,
        coalesce(complexity_status, 'analysis_error') AS analysis_status,
        coalesce(function_count_detected, 0) AS function_count_detected,
        coalesce([f.name FOR f IN functions], []) AS function_names,
        len(function_names) AS function_count_computable,
        coalesce(facts.function_count_detected, 0) - function_count_computable
            AS function_count_dropped,
        coalesce(len([f FOR f IN functions IF f.nested]), 0) AS function_count_nested,
        function_count_computable - function_count_nested AS function_count_outermost,
        [len(own_name(n)) FOR n IN function_names] AS function_name_lengths
    FROM facts
)

SELECT key, struct_pack(*COLUMNS(* EXCLUDE key)) AS complexity
FROM (SELECT * FROM counted LEFT JOIN code_complexity USING (key))
