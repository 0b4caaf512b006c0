"""What people read about static scores: the leaderboard, summary files, figures and sections."""
