-- One row per problem.
CREATE TABLE problems (
    instance_id INTEGER,
    library VARCHAR,
    perturbation_type VARCHAR,
    prompt VARCHAR,
    reference_code VARCHAR
);
