-- One row per model and outcome: how many samples end at each gate, have findings, or are clean.
SELECT
    model,
    outcome,
    count(*) AS samples,
    count(*) / sum(count(*)) OVER (PARTITION BY model) AS share
FROM sample_outcomes
GROUP BY model, outcome
ORDER BY model, samples DESC, outcome
