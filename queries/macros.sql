-- The chance that k of n samples hold at least one of the good ones: 1 - C(n - good, k) / C(n, k).
CREATE OR REPLACE TEMP MACRO at_least_one(n, good, k) AS
    1 - list_product([greatest(n - good - i, 0) / (n - i) FOR i IN range(k)]);
