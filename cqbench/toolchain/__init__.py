"""The pinned environments that the analyzers live in."""
