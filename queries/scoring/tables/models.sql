-- One row per model, with how it was scored.
CREATE TABLE models (
    model VARCHAR,
    origin VARCHAR,
    protocol VARCHAR,
    rule_set VARCHAR,
    ranked BOOLEAN
);
