"""Starts, limits and ends the child processes in which analyzers and sandboxes run."""
