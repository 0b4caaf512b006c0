from cqbench.cli import main

main()
