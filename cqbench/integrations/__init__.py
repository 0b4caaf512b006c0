"""What other tools load to run cqbench from inside themselves."""
