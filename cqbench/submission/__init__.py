"""Sends a sweep to a cluster through Ray's Jobs API, from a machine that needs no Ray."""
