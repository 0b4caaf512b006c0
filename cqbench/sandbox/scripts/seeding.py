"""Seeds each library's generator as it is imported, whether in a warm process or by a program."""

import random
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

# Not a seed that people choose, or code that forgot to set one could pass by luck.
SEED = 731_946_285


def _seed_numpy(module: Any) -> None:
    module.seed(SEED)
    module.bit_generator.randbits = random.Random(SEED).getrandbits  # for `default_rng()`


_SEEDERS: dict[str, Callable[[Any], object]] = {
    "numpy.random": _seed_numpy,
    "tensorflow": lambda module: module.random.set_seed(SEED),
    "torch": lambda module: module.manual_seed(SEED),
}


class _SeedingFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SEEDERS else None
        if spec:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_seed(module: Any) -> None:
                load(module)
                _SEEDERS[name](module)

            loader.exec_module = load_and_seed
        return spec


def seed_on_import() -> None:
    sys.meta_path.insert(0, _SeedingFinder)
