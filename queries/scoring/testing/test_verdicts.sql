-- One row per sample that has tests: whether they ran to their end, and if not, why.
SELECT
    task_id,
    sample,
    NOT blank AND error IS NULL AS passed,
    CASE
        WHEN blank THEN 'no_answer'
        WHEN error IS NULL THEN 'passed'
        WHEN by_machine THEN 'inconclusive'
        WHEN starts_with(error, 'Timeout: still running') THEN 'timeout'
        WHEN starts_with(error, 'AssertionError') THEN 'failed'
        ELSE 'error'
    END AS test_outcome,
    error AS test_error
FROM test_runs
