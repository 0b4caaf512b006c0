-- One row per ODC type: how many of the chosen samples have a defect of that type.
WITH counted AS (SELECT count(*) AS samples, count_if(COLUMNS('^def_') > 0)::BIGINT FROM chosen)

SELECT odc[length('def_') + 1:] AS odc_type, matching, samples
FROM counted UNPIVOT (matching FOR odc IN (COLUMNS('^def_')))
WHERE matching > 0
