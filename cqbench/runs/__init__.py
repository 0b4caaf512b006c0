"""The jobs that users ask for, each joining inputs, engine and store."""
