"""The settings and the seeded generator that every job's bootstrap shares."""

import hashlib

import numpy as np

RESAMPLE_COUNT = 10_000
INTERVAL = (0.025, 0.975)
_SEED = 2025


def generator(seed_text: str) -> np.random.Generator:
    seed = int.from_bytes(hashlib.sha256(f"{_SEED}:{seed_text}".encode()).digest()[:8], "big")
    return np.random.default_rng(seed)
