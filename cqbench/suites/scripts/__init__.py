"""Scripts that run in a pinned Python, as children of the supervisor."""
