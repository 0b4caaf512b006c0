-- One row per model, language and rule that occurs: its findings, and the samples that have one.
SELECT model, language, kind, rule, count(*) AS findings, count(DISTINCT (task_id, sample)) AS samples
FROM findings
GROUP BY model, language, kind, rule
