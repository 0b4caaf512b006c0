"""The real analyzers, each a child process behind `supervisor`."""
