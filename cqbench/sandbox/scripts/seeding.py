"""Seeds each library's generator as it is imported, whether by a zygote or by a program.

`zygote` installs the hook, and `trial` seeds the rest before each program.
"""

import random
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

# With a seed that people often choose, code that forgot to set one could pass by luck.
SEED = 731_946_285
_ENTROPY = random.Random()  # for NumPy's `default_rng()`, in place of the system's


def _seed_numpy(module: Any) -> None:
    module.seed(SEED)
    module.bit_generator.randbits = _ENTROPY.getrandbits


def _seed_tensorflow(module: Any) -> None:
    module.random.set_seed(SEED)
    module.compat.v1.get_default_graph().seed = SEED  # for code that turns eager mode off


_SEEDERS: dict[str, Callable[[Any], object]] = {
    "numpy.random": _seed_numpy,
    "tensorflow": _seed_tensorflow,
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


def seed_program() -> None:
    """Seed again: a fork reseeds `random`, and some imports draw from `_ENTROPY`."""
    random.seed(SEED)
    _ENTROPY.seed(SEED)
