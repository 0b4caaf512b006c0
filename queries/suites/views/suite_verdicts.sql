-- One row per test suite. It is faithful if it has tests, and the reference passes them all.
WITH judged AS (
    SELECT model, instance_id, sample, count(*) AS tests, count(*) FILTER (ref_pass) AS passed
    FROM faithfulness
    GROUP BY ALL
)

SELECT
    model,
    instance_id,
    sample,
    parse_ok,
    coalesce(tests, 0) AS tests,
    coalesce(passed, 0) AS tests_passed,
    coalesce(passed = judged.tests, false) AS faithful
FROM rollouts
FULL JOIN judged USING (model, instance_id, sample)
