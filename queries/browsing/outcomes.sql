-- One row per outcome: how many of the chosen samples end in it.
SELECT outcome, count(*) AS matching, sum(count(*)) OVER ()::BIGINT AS samples
FROM chosen
GROUP BY outcome
