"""Pins and installs the environments that the analyzers and the sandbox run in."""
