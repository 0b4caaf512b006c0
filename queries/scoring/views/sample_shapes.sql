-- One row per clean sample that is judged for filler: whether its shape is `stock`, which means
-- that the model gives much the same to unrelated tasks of that language.
WITH clean AS (
    SELECT
        model,
        gates.language,
        task_id,
        sample,
        shape,
        passed,
        ast_node_count AS nodes,
        round(ast_node_count / target_ast_ratio) AS reference_nodes,
        round(token_count / target_token_ratio) AS reference_tokens,
        coalesce(name, task_id) AS problem,
        avg(clean_strict::INT) OVER (PARTITION BY model, task_id) AS task_rate
    FROM gates
    LEFT JOIN tasks USING (task_id)
    -- Where the reference is a line or two, honest answers look alike too.
    QUALIFY clean_strict AND len(shape) > 0 AND coalesce(reference_tokens >= 30, true)
),

-- A task weighs 1 however many samples it has, and so do all variants of one problem together.
weighted AS MATERIALIZED (
    SELECT
        * EXCLUDE (problem, reference_tokens),
        1 / count(*) OVER (PARTITION BY model, language, problem, reference_nodes, reference_tokens)
            AS weight
    FROM clean
),

totals AS (
    SELECT model, language, round(sum(weight)) AS total FROM weighted GROUP BY ALL
),

common AS (
    SELECT model, language, list(statement) AS common_statements
    FROM (
        SELECT model, language, statement, round(sum(weight), 6) AS uses
        FROM (SELECT model, language, weight, unnest(shape) AS statement FROM weighted)
        GROUP BY ALL
    )
    JOIN totals USING (model, language)
    WHERE uses >= greatest(4, total / 10)
    GROUP BY ALL
),

repeated AS (
    SELECT model, language, shape, round(sum(weight), 6) AS repeats FROM weighted GROUP BY ALL
)

SELECT
    model,
    language,
    task_id,
    sample,
    weight,
    weight * task_rate AS credit,
    nodes,
    reference_nodes,
    passed IS NOT TRUE AND (
        -- One of the model's templates. A short shape also recurs by chance, so it must do so more.
        repeats >= greatest(3, if(len(shape) < 6, total / 100, 0))
        -- Or put together from its few kinds of statement.
        OR 5 * len(list_intersect(shape, coalesce(common_statements, []))) >= 4 * len(shape)
    ) AS stock
FROM weighted
JOIN totals USING (model, language)
JOIN repeated USING (model, language, shape)
LEFT JOIN common USING (model, language)
