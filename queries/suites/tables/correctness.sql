-- One row per solution, with the verdict of the problem's own test.
CREATE TABLE correctness (
    model VARCHAR,
    instance_id INTEGER,
    sample INTEGER,
    passed BOOLEAN,
    error VARCHAR,
    code VARCHAR
);
