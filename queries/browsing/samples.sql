-- One row per matching sample.
SELECT model, task_id, sample, language, outcome, test_outcome, defects_total, vulns_total, rules, kept
FROM chosen
WHERE matches
