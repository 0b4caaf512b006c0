-- One row per model: its place on the leaderboard.
SELECT * RENAME (n AS tasks) FROM leaderboard WHERE language = coalesce($language, 'all')
