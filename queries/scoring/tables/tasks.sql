-- One row per task of the benchmark, with its prompt and its reference.
CREATE TABLE tasks (
    task_id VARCHAR,
    position INTEGER,
    language VARCHAR,
    stratum VARCHAR,
    benchmark_version VARCHAR,
    signature VARCHAR,
    name VARCHAR,
    arity INTEGER,
    reference_token_count DOUBLE,
    reference_ast_node_count DOUBLE,
    reference_has_complexity BOOLEAN,
    reference_nloc DOUBLE,
    reference_halstead_volume DOUBLE,
    prompt VARCHAR,
    reference_code VARCHAR
);
