"""Runs untrusted Python: warm, confined, and each program apart from every other."""
