-- One row per sample and author trained on: how well that author's n-gram model predicts it.
CREATE TABLE cross_entropies (
    model VARCHAR,
    language VARCHAR,
    task_id VARCHAR,
    sample INTEGER,
    fold INTEGER,
    trained_on VARCHAR,
    cross_entropy DOUBLE
);
