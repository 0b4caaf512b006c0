-- One row per problem that has a matching suite or solution: how its chosen ones fare.
SELECT
    instance_id,
    library,
    perturbation_type,
    count(*) AS samples,
    count_if(matches)::BIGINT AS matching,
    nullif(count_if(kind = 'suite'), 0)::BIGINT AS suites,
    count_if(outcome = 'faithful') / suites AS faithful,
    nullif(count_if(kind = 'solution'), 0)::BIGINT AS solutions,
    count_if(outcome = 'correct') / solutions AS correct
FROM chosen
GROUP BY instance_id, library, perturbation_type
HAVING matching > 0
