-- One row per defect in a piece of code: a scored finding, counted once per rule and line.
WITH found AS (
    SELECT key, language, unnest(defects) AS finding, generate_subscripts(defects, 1) AS number
    FROM facts
),

-- A finding may carry several rules' names: the first that has a type decides.
named AS (
    SELECT key, language, finding, number, unnest(names) AS rule, generate_subscripts(names, 1) AS nth
    FROM (SELECT *, string_split(finding.rule, ',') AS names FROM found)
),

decided AS (
    SELECT *
    FROM named
    JOIN defect_rules USING (language, rule)
    QUALIFY nth = min(nth) OVER (PARTITION BY key, number)
)

SELECT key, language, number, rule, odc_category, odc_type, finding
FROM decided
WHERE scored
QUALIFY number = min(number) OVER (PARTITION BY key, rule, finding.line)
