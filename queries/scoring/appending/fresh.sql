-- One row per offered sample that the store lacks.
FROM offered ANTI JOIN (FROM repeats WHERE retries IS NULL) USING (task, number)
