"""`cqbench scan`: scores source files as they lie in folders, and prints their findings."""
