-- One row per model, language (also `all`), and ODC type, rule, severity or CWE: its findings.
-- Every ODC type has a row, since each verdict counts them. The others have one if they occur.
WITH typed AS (
    SELECT model, language, weight, COLUMNS('^def_(.*)') AS "\1" FROM analyzed_samples
),

labelled AS (
    SELECT
        model,
        language,
        task_id,
        sample,
        weight,
        kind,
        unnest(
            [{grouped_by: 'rule', name: rule}, {grouped_by: 'severity', name: severity}]
                || [{grouped_by: 'cwe', name: cwe} FOR cwe IN coalesce(cwes, [])],
            recursive := true
        )
    FROM findings
    JOIN analyzed_samples USING (model, language, task_id, sample)
),

by_sample AS (
    SELECT model, language, weight, 'defect' AS kind, 'odc' AS grouped_by, name, found
    FROM typed UNPIVOT (found FOR name IN (COLUMNS(* EXCLUDE (model, language, weight))))
    UNION ALL
    SELECT model, language, weight, kind, grouped_by, name, count(*)
    FROM labelled
    GROUP BY model, language, task_id, sample, weight, kind, grouped_by, name
),

summed AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        kind,
        grouped_by,
        name,
        count_if(found > 0)::BIGINT AS samples,
        sum(found)::BIGINT AS findings,
        fsum(weight * sign(found)) AS tasks
    FROM by_sample
    GROUP BY model, kind, grouped_by, name, ROLLUP (by_sample.language)
)

SELECT
    summed.*,
    tasks / n AS incidence,
    findings / nullif(summed.samples, 0) AS per_affected,
    findings / nullif(if(kind = 'defect', defects, vulnerabilities), 0) AS share
FROM summed
JOIN finding_totals USING (model, language)
