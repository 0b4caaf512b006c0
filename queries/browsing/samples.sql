-- One row per matching sample. Only a chosen model's code is searched: all would take seconds.
WITH searched AS (
    SELECT task_id, sample, code FROM samples WHERE model = $model AND $q IS NOT NULL
)

SELECT model, task_id, sample, language, outcome, test_outcome, defects_total, vulns_total, rules, kept, code
FROM chosen
LEFT JOIN searched USING (task_id, sample)
WHERE matches
