-- One row per pair of models and test: its place in `agreement_runs.passes`.
CREATE TABLE agreement_tests (
    model VARCHAR,
    suite_model VARCHAR,
    instance_id INTEGER,
    sample INTEGER,
    test_idx INTEGER,
    place INTEGER
);
