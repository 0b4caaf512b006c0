"""Runs solutions against tests through the engine, for scoring and for `suites`."""
