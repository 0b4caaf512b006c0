-- One row per sample: its static verdict, and how its tests went.
FROM judged LEFT JOIN test_verdicts USING (task_id, sample)
