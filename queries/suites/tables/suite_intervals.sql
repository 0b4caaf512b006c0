-- One row per row of the view `suite_estimates`: its interval.
CREATE TABLE suite_intervals (
    job VARCHAR,
    model VARCHAR,
    suite_model VARCHAR,
    library VARCHAR,
    perturbation_type VARCHAR,
    metric VARCHAR,
    ci_lo DOUBLE,
    ci_hi DOUBLE,
    problems INTEGER
);
