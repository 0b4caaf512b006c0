"""What every HTTP server of cqbench shares. It needs the `serve` extra."""
