-- One row per pair of models and solution: the tests that it passes.
CREATE TABLE agreement_runs (
    model VARCHAR,
    suite_model VARCHAR,
    instance_id INTEGER,
    sample INTEGER,
    correct BOOLEAN,
    passes VARCHAR
);
