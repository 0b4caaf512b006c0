"""Scripts that run in an analyzer's own Python (3.10 or 3.12). They import nothing of cqbench."""
