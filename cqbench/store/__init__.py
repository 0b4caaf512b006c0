"""Verdicts in Parquet, and the DuckDB views over them."""
