-- One row per sample: its static verdict, and how its tests went. Stored as `verdicts`.
SELECT *, NULL::BOOLEAN AS passed, NULL::VARCHAR AS test_outcome, NULL::VARCHAR AS test_error
FROM judged
