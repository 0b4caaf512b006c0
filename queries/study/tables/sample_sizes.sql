-- One row per sample with code: its lines, which partial correlations hold fixed, and its tokens.
CREATE TABLE sample_sizes (
    model VARCHAR,
    language VARCHAR,
    task_id VARCHAR,
    sample INTEGER,
    sample_nloc INTEGER,
    tokens INTEGER,
    failure VARCHAR
);
