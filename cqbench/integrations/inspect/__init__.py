"""A task and a scorer for Inspect. See docs/guides/inspect.md."""
