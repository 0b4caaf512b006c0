-- One row per counted finding.
CREATE TABLE findings (
    model VARCHAR,
    task_id VARCHAR,
    sample INTEGER,
    language VARCHAR,
    kind VARCHAR,
    number INTEGER,
    rule VARCHAR,
    odc_type VARCHAR,
    odc_category VARCHAR,
    cwes VARCHAR[],
    severity VARCHAR,
    high_severity BOOLEAN,
    message VARCHAR,
    line INTEGER,
    "column" INTEGER,
    end_line INTEGER,
    end_column INTEGER,
    reported STRUCT(line INTEGER, "column" INTEGER, end_line INTEGER, end_column INTEGER),
    tag VARCHAR,
    shared BOOLEAN
);
