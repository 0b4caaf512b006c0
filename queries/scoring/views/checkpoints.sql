-- One row per model that is a checkpoint: its series, and its step within it.
WITH words AS (
    SELECT
        '(?i)(^|[^a-z])(step|iter|iteration|update|checkpoint|ckpt|epoch)s?([-_=. ]?)'
            || '(\d+(?:\.\d+)?)(k\b)?' AS counter,
        ['step', 'global_step', 'iter', 'iteration', 'update', 'checkpoint', 'ckpt', 'epoch'] AS units
),

-- A name such as `run/step-500`. Of two counters, as in `epoch=2-step=500`, the finer one counts.
counted AS (
    SELECT
        model,
        1 AS choice,
        regexp_replace(model, counter, '\1\2\3*', 'g') AS series,
        lower(unnest(regexp_extract_all(model, counter, 2))) AS unit,
        unnest(regexp_extract_all(model, counter, 4))::DOUBLE
            * if(unnest(regexp_extract_all(model, counter, 5)) > '', 1000, 1) AS step
    FROM models, words
),

-- A kept column that has one number for all of a model's samples. The series is the name with that
-- number left open, or else all that is in the same folder.
kept AS (
    SELECT
        model,
        2 AS choice,
        unit,
        any_value(value) AS number,
        try_cast(number AS DOUBLE) AS step,
        coalesce(
            nullif(regexp_replace(model, '^(.*\D|)0*' || regexp_escape(number) || '(\D.*|)$', '\1*\2'), model),
            regexp_replace(model, '[^/]*$', '*')
        ) AS series
    FROM (
        SELECT model, unnest(map_keys(extra)) AS unit, unnest(map_values(extra)) AS value
        FROM samples
        WHERE extra IS NOT NULL
    ), words
    WHERE unit IN units
    GROUP BY model, unit
    HAVING min(value) = max(value) AND isfinite(step)
),

-- Any other whole number in the name, as in `tuned-500`, but no size, version or seed.
pieces AS (
    SELECT model, regexp_extract_all(model, '\d+(?:\.\d+)*[A-Za-z]*|\D+') AS parts FROM models
),

numbered AS (
    SELECT
        model,
        3 AS choice,
        array_to_string(parts[:place - 1] || ['*'] || parts[place + 1:], '') AS series,
        'step' AS unit,
        try_cast(parts[place] AS DOUBLE) AS step
    FROM (SELECT *, generate_subscripts(parts, 1) AS place FROM pieces)
    WHERE regexp_full_match(parts[place], '\d+')
        AND NOT regexp_matches(series, '(?i)(seed|run|fold|top.k|temp|temperature).?\*')
),

-- A series has no step twice. With no word to say that they are steps, it takes three models.
possible AS (
    SELECT *, count(*) OVER own AS size
    FROM (FROM counted UNION ALL BY NAME FROM kept UNION ALL BY NAME FROM numbered)
    WINDOW own AS (PARTITION BY choice, series, unit)
    QUALIFY count(DISTINCT step) OVER own = size AND size >= if(choice = 3, 3, 2)
),

chosen AS (
    SELECT model, series, unit, step
    FROM possible, words
    QUALIFY row_number() OVER (
        PARTITION BY model ORDER BY choice, size DESC, list_position(units, unit), series
    ) = 1
)

SELECT *, lag(model) OVER (PARTITION BY series ORDER BY step) AS previous
FROM chosen
QUALIFY count(*) OVER (PARTITION BY series) > 1
ORDER BY natural_order(series), step
