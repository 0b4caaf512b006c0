-- One row per pair of models, language and metric of the target function: the tests between them.
CREATE TABLE structure_tests (
    model VARCHAR,
    baseline VARCHAR,
    language VARCHAR,
    metric VARCHAR,
    n BIGINT,
    baseline_n BIGINT,
    welch_t DOUBLE,
    welch_p DOUBLE,
    welch_q DOUBLE,
    mann_whitney_u DOUBLE,
    mann_whitney_p DOUBLE,
    mann_whitney_q DOUBLE,
    delta DOUBLE,
    ci_lo DOUBLE,
    ci_hi DOUBLE,
    pairs BIGINT,
    untied BIGINT,
    wilcoxon_w DOUBLE,
    wilcoxon_p DOUBLE,
    wilcoxon_q DOUBLE,
    dominance DOUBLE
);
