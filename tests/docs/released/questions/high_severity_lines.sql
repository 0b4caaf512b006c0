-- One row per vulnerability of high severity, with the submitted line; null where the store has no code.
-- Variable `model`: only this one. By default, every model.
SELECT
    model,
    task_id,
    sample,
    rule,
    cwes,
    line,
    trim(string_split_regex(code, '\r\n?|\n')[line], e' \t') AS code
FROM findings
LEFT JOIN samples USING (model, task_id, sample)
WHERE high_severity AND model = coalesce(getvariable('model'), model)
ORDER BY model, task_id, sample, line, rule
