"""The analyses of the study that CQBench comes from, for any store: `cqbench study`."""
