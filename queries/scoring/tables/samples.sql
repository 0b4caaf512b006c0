-- One row per sample that was scored here, with its code.
CREATE TABLE samples (
    model VARCHAR,
    task_id VARCHAR,
    sample INTEGER,
    language VARCHAR,
    submitted BOOLEAN,
    code VARCHAR,
    raw_text VARCHAR,
    finish_reason VARCHAR,
    key VARCHAR,
    extra MAP(VARCHAR, VARCHAR),
    left_out BOOLEAN,
    run_mark VARCHAR,
    appended STRUCT(file VARCHAR, sample INTEGER)
);
