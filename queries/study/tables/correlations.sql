-- One row per model, language, predictor and outcome: Spearman's correlation, raw and partial.
CREATE TABLE correlations (
    model VARCHAR,
    language VARCHAR,
    predictor VARCHAR,
    outcome VARCHAR,
    n BIGINT,
    samples BIGINT,
    rho_raw DOUBLE,
    rho_raw_lo DOUBLE,
    rho_raw_hi DOUBLE,
    rho_partial DOUBLE,
    rho_partial_lo DOUBLE,
    rho_partial_hi DOUBLE
);
