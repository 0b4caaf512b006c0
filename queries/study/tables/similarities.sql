-- One row per sample of every author but the reference: how close it is to the reference's code.
CREATE TABLE similarities (
    model VARCHAR,
    language VARCHAR,
    task_id VARCHAR,
    sample INTEGER,
    reference VARCHAR,
    crystal_bleu DOUBLE,
    edit_similarity DOUBLE,
    exact_match BOOLEAN,
    reference_tokens INTEGER
);
