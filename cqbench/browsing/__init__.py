"""Browsing a store: `cqbench view`, `show` and `diff`, over the queries in `queries/browsing/`."""
