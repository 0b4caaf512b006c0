"""Judging model-written test suites, and solutions by them. See docs/guides/suites.md."""
