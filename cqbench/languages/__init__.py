"""The languages that are scored: a folder for each, and `registry`, which lists them."""
