"""The checks of `cqbench doctor`, which test the tools of every job."""
