-- One row per analyzer rule that the mapping gives a type, and whether its findings are defects.
-- The globs in `rule_globs` come from each language's record in cqbench/languages/.
WITH typed AS (
    SELECT
        language,
        rule,
        odc_category,
        odc_type,
        len([g FOR g IN rule_globs.excluded IF rule GLOB g]) > 0
            AND len([g FOR g IN never_excluded IF rule GLOB g]) = 0 AS is_excluded,
        len([g FOR g IN aliased IF rule GLOB g]) > 0 AS has_aliases
    FROM mapping
    JOIN rule_globs USING (language)
    LEFT JOIN odc_types ON list_contains(categories, odc_category)
)

SELECT
    language,
    rule,
    odc_category,
    odc_type,
    odc_type IS NOT NULL AND NOT is_excluded AS scored,
    -- An unscored rule still has to run if it can name a finding ahead of a scored alias.
    scored OR (has_aliases AND NOT is_excluded) AS needed
FROM typed
