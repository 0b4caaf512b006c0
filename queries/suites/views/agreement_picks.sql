-- One row per pair of models and problem: the solution that agreement picks (CodeT, Chen et al. 2022).
WITH scored AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY model, suite_model, instance_id, passes) AS group_size,
        length(replace(passes, '0', '')) AS tests_passed,
        -- The square of sqrt(group_size) * tests_passed: whole numbers tie exactly.
        group_size * tests_passed * tests_passed AS merit
    FROM agreement_runs
),

marked AS (
    SELECT *, merit = max(merit) OVER (PARTITION BY model, suite_model, instance_id) AS is_top
    FROM scored
)

SELECT
    model,
    suite_model,
    instance_id,
    min(sample) FILTER (is_top) AS sample,
    sqrt(max(merit)) AS score,
    count(*) FILTER (is_top) AS tied,
    count(*) AS solutions,
    max(length(passes)) AS tests,
    avg(correct::INTEGER) FILTER (is_top) AS by_agreement,
    avg(correct::INTEGER) AS at_random,
    max(correct::INTEGER)::DOUBLE AS best_possible
FROM marked
GROUP BY model, suite_model, instance_id
