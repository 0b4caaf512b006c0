"""What runs inside the sandbox, on Python 3.10. It imports nothing of cqbench."""
