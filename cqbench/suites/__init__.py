"""The second job: judging model-written test suites, and solutions by them. See docs/suites.md."""
