-- One row per rate of a model, with its 95% interval.
SELECT metric, mean AS rate, intervals.ci_lo AS rate_lo, intervals.ci_hi AS rate_hi, n AS tasks
FROM resamples
JOIN intervals USING (model, language, metric)
WHERE resamples.baseline IS NULL AND intervals.baseline IS NULL
    AND model = $model AND language = coalesce($language, 'all')
