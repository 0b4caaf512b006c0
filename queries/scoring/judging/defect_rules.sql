-- One row per analyzer rule that the mapping gives a type, and whether its findings are defects.
WITH typed AS (
    SELECT
        language,
        rule,
        odc_category,
        odc_type_of(odc_category) AS odc_type,
        CASE language
            WHEN 'python' THEN rule IN (
                'bad-docstring-quotes', 'bad-indentation', 'consider-using-f-string',
                'import-error', 'invalid-name', 'missing-final-newline',
                'missing-function-docstring', 'missing-module-docstring', 'multiple-statements',
                'no-else-return', 'no-member', 'pointless-string-statement', 'protected-access',
                'redundant-u-string-prefix', 'syntax-error', 'undefined-variable',
                'unnecessary-comprehension', 'unnecessary-semicolon'
            )
            WHEN 'java' THEN rule IN (
                'AbstractClassWithoutAbstractMethod', 'AbstractClassWithoutAnyMethod',
                'AccessorClassGeneration', 'AvoidDuplicateLiterals', 'AvoidLiteralsInIfCondition',
                'ClassWithOnlyPrivateConstructorsShouldBeFinal',
                'CloneMethodReturnTypeMustMatchClassName', 'DataClass', 'GodClass', 'LawOfDemeter',
                'MethodWithSameNameAsEnclosingClass', 'MissingStaticMethodInNonInstantiatableClass',
                'UnusedPrivateMethod', 'UseLocaleWithCaseConversions', 'UseUtilityClass'
            )
            WHEN 'c' THEN rule IN (
                'clang-diagnostic-error', 'cppcoreguidelines-init-variables',
                'cppcoreguidelines-macro-to-enum', 'fuchsia-default-arguments-declarations',
                'google-readability-casting', 'misc-include-cleaner', 'modernize-macro-to-enum'
            )
            OR regexp_matches(rule, '^(readability|altera|android-cloexec)-')
            OR (
                starts_with(rule, 'clang-analyzer-')
                AND NOT regexp_matches(rule, '^clang-analyzer-(core|nullability)\.')
            )
        END AS excluded
    FROM mapping
)

SELECT
    language,
    rule,
    odc_category,
    odc_type,
    odc_type IS NOT NULL AND NOT excluded AS scored,
    -- An unscored check still has to run if it can name a diagnostic ahead of a scored alias.
    scored OR (
        NOT excluded AND regexp_matches(rule, '^(bugprone|cert|cppcoreguidelines|google|hicpp)-')
    ) AS needed
FROM typed
