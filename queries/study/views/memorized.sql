-- One row per sample whose tokens are those of the reference. The longer, the less it is chance.
SELECT model, language, task_id, sample, reference, reference_tokens, edit_similarity
FROM similarities
WHERE exact_match
ORDER BY reference_tokens DESC, task_id, model, sample
