-- One row per pair of models and problem: the solution that agreement picks.
SELECT agreement_picks.*, library
FROM agreement_picks
SEMI JOIN chosen USING (model, instance_id)
JOIN problems USING (instance_id)
WHERE $suite_model IS NULL OR suite_model = $suite_model
