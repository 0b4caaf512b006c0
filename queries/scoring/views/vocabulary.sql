-- One row per model and language: how many different lexical tokens all its samples use.
SELECT model, language, count(DISTINCT token) AS unique_tokens_corpus
FROM (SELECT model, language, unnest(lexical_tokens || [NULL]) AS token FROM gates)
GROUP BY model, language
