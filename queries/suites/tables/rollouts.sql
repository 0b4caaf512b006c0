-- One row per reply that should hold a test suite.
CREATE TABLE rollouts (
    model VARCHAR,
    instance_id INTEGER,
    sample INTEGER,
    parse_ok BOOLEAN,
    parse_error VARCHAR,
    n_tests INTEGER,
    finish_reason VARCHAR
);
