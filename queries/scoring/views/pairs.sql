-- One row per pair of models, ordered by name.
SELECT first.model, second.model AS baseline
FROM models AS first
JOIN models AS second ON first.model < second.model
