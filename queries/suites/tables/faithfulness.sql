-- One row per test, with its verdict on the reference solution.
CREATE TABLE faithfulness (
    model VARCHAR,
    instance_id INTEGER,
    sample INTEGER,
    test_idx INTEGER,
    ref_pass BOOLEAN,
    error VARCHAR,
    setup_code VARCHAR,
    check_code VARCHAR
);
