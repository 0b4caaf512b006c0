"""What analyzers of every language share: the `Analyzer` class, the protocols and Semgrep."""
