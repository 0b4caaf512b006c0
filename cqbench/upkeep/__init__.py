"""Looking after a store, and after `CQBENCH_HOME`: the work of `cqbench store` and `cache`."""
