-- One row per problem and group that it is in: all problems, its library, its perturbation type.
SELECT instance_id, 'all' AS library, 'all' AS perturbation_type FROM problems
UNION
SELECT instance_id, library, 'all' FROM problems
UNION
SELECT instance_id, 'all', perturbation_type FROM problems
