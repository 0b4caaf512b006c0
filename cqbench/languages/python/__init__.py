"""Python: read with `ast`, and checked by pylint."""
