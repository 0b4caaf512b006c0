"""Runs a job's distinct inputs through workers, here or on Ray, and caches the results."""
