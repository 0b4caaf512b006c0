-- One row per rule: the matching samples that break it, among the chosen ones in its language.
WITH broken AS (
    SELECT language, rule, count(*) AS matching, count(DISTINCT model) AS models
    FROM (SELECT model, language, unnest(rules) AS rule FROM chosen WHERE matches)
    GROUP BY ALL
),

analyzed AS (SELECT language, count(rules) AS samples FROM chosen GROUP BY language)

SELECT *
FROM rule_facts
JOIN broken USING (language, rule)
JOIN analyzed USING (language)
WHERE ($odc IS NULL OR odc_type = $odc)
    AND ($cwe IS NULL OR list_contains(cwes, $cwe))
    AND ($rule IS NULL OR rule = $rule)
