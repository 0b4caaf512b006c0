-- One row per CWE: how many of the chosen samples have such a vulnerability.
SELECT cwe, count(*) AS matching, (SELECT count(*) FROM chosen) AS samples
FROM (SELECT unnest(cwes) AS cwe FROM chosen)
GROUP BY cwe
