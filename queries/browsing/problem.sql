-- One row per matching suite or solution of a problem, with its tests or its code.
WITH suites AS (
    SELECT
        'suite' AS kind,
        model,
        sample,
        list({
            number: test_idx,
            code: concat_ws(chr(10), nullif(rtrim(setup_code, chr(10)), ''), check_code),
            passed: ref_pass,
            error: error
        } ORDER BY test_idx) AS checks
    FROM faithfulness
    WHERE instance_id = try_cast($problem AS INT)
    GROUP BY model, sample
),

solutions AS (
    SELECT 'solution' AS kind, model, sample, code FROM correctness WHERE instance_id = try_cast($problem AS INT)
)

SELECT *
FROM chosen
LEFT JOIN suites USING (kind, model, sample)
LEFT JOIN solutions USING (kind, model, sample)
WHERE matches
