"""The Pythons that pinned environments are built on. Each tool has its other pins beside it."""

PYTHONS = {"3.10": "python=3.10.22", "3.12": "python=3.12.15"}
