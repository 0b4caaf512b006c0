-- One row per model or pair of models, language and rate: its 95% interval.
SELECT
    model,
    baseline,
    language,
    metric,
    unnest(sound_interval(ci_lo, ci_hi, mean, n, if(baseline IS NULL, 0, -1)))
FROM resamples
