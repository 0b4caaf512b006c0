"""The files that batch runners and evaluation harnesses write, for the sample reader."""
