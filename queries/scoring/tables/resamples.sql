-- One row per model or pair of models, language and rate: the result of the bootstrap.
CREATE TABLE resamples (
    model VARCHAR,
    baseline VARCHAR,
    language VARCHAR,
    metric VARCHAR,
    n BIGINT,
    mean DOUBLE,
    ci_lo DOUBLE,
    ci_hi DOUBLE,
    p_value DOUBLE,
    differing BIGINT,
    sum_of_squares DOUBLE
);
