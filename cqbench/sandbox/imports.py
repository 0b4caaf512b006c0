"""Tells `sandbox` which imports can be done before a program starts, with the same verdict.

An import changes what other code sees: once anything has imported `sklearn.metrics`, a program
can use it after a bare `import sklearn`. So only a program's own imports are done ahead. Those
that it opens with are safe. A later one is, if the code before it cannot name what it brings.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

# Importing these has no side effect that matters.
_INERT = ("numpy", "pandas", "scipy", "sklearn", "statsmodels")
# These are imported early only if the program opens with them: seaborn, for one, adds colour maps.
_OPENING_ONLY = (
    "tensorflow",
    "keras",
    "torch",
    "matplotlib",
    "PIL",
    "seaborn",
    "xgboost",
    "gensim",
)
# Commands, self-tests and modules that exist to change others are never imported early.
_UNFIT = re.compile(r"\.(_|test(?!ing)|setup|conftest|experimental|distutils|f2py)")
# These go first, so that most programs share their slow steps.
_ORDER = (
    *("tensorflow", "torch", "numpy", "pandas", "matplotlib", "matplotlib.pyplot", "scipy"),
    *("scipy.stats", "seaborn", "sklearn", "sklearn.metrics", "sklearn.linear_model"),
)
_ESTIMATORS = "calibration cluster decomposition ensemble feature_selection neighbors svm tree"
# What each of the pinned modules always imports.
IMPLIED = {
    **dict.fromkeys(("pandas", "matplotlib", "scipy"), ("numpy",)),
    "matplotlib.pylab": ("matplotlib.pyplot",),
    "seaborn": ("pandas", "matplotlib.pyplot", "scipy.stats"),
    "sklearn": ("scipy.stats",),
    "sklearn.model_selection": ("sklearn.metrics",),
    "sklearn.linear_model": ("sklearn.metrics",),
    **{f"sklearn.{name}": ("sklearn.linear_model",) for name in _ESTIMATORS.split()},
}
# What a library imports for itself, when code that has these words runs.
_ON_FIRST_USE = {
    ".testing": ("numpy", ("numpy.testing",)),
    ".savefig": ("matplotlib.pyplot", ("matplotlib.backends.backend_agg", "PIL.GifImagePlugin")),
}

_IMPORT = r"(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]{1,500})(?:#.*)?\r?$"
_IMPORTS = re.compile(rf"^[ \t]*{_IMPORT}", re.MULTILINE)
_OPENING = re.compile(rf"(?:(?:{_IMPORT}|[ \t]*(?:#.*)?\r?$)\n){{0,200}}+", re.MULTILINE)
# Code with these words could notice an import without naming it, or the warning filters it adds.
_LOOKS_AROUND = re.compile(r"modules\b|warnings|__dict__|\b(?:dir|vars)\(|import\s*\*")
_MEMBER = re.compile(r"""[."']\s*(\w+)""")
_MOST_IMPORTS = 40


class Import(NamedTuple):
    module: str
    preceding: str  # the code that may run before it

    def goes_unnoticed(self, brought: Mapping[str, set[str]]) -> bool:
        """`brought` has, for each package, the last names of the submodules that this loads."""
        if not self.preceding:
            return True
        members = _members(self.preceding)
        return members is not None and not any(
            package in self.preceding and not members.isdisjoint(names)
            for package, names in brought.items()
        )


def early_imports(code: str) -> list[Import]:
    opening = _OPENING.match(code)
    start = opening.end() if opening else 0
    found = dict.fromkeys(_opening_modules(code[:start]), "")
    for statement in islice(_IMPORTS.finditer(code, start), _MOST_IMPORTS):
        before = code[: statement.start()]
        # An import in a block or in a string may run at any time, or never.
        is_quoted = before.count('"""') % 2 or before.count("'''") % 2
        preceding = code if is_quoted or statement[0][0].isspace() else before
        for module in _modules(*statement.groups()):
            if module.partition(".")[0] in _INERT:
                found.setdefault(module, preceding)
    for word, (library, modules) in _ON_FIRST_USE.items():
        for module in modules if library in found and word in code else ():
            found.setdefault(module, code.replace(word, ""))
    return [Import(module, found[module]) for module in sorted(found, key=_place)[:_MOST_IMPORTS]]


def _place(module: str) -> tuple[int, str]:
    return _ORDER.index(module) if module in _ORDER else len(_ORDER), module


@lru_cache(maxsize=4)
def _members(code: str) -> frozenset[str] | None:
    """The names that the code might look up in a module; None if it could be any."""
    if _LOOKS_AROUND.search(code):
        return None
    return frozenset(_MEMBER.findall(_IMPORTS.sub("", code)))


@lru_cache(maxsize=256)
def _opening_modules(opening: str) -> tuple[str, ...]:
    statements = _IMPORTS.findall(opening)
    return tuple(module for statement in statements for module in _modules(*statement))


def _modules(package: str | None, names: str) -> Iterator[str]:
    """All that an import statement may load."""
    for name in filter(None, map(str.split, names.split(","))):
        path = f"{package}.{name[0]}" if package else name[0]
        if path.partition(".")[0] in _INERT + _OPENING_ONLY and not _UNFIT.search(path):
            yield from _with_needs(path)


def _with_needs(module: str) -> Iterator[str]:
    yield module
    for needed in filter(None, [module.rpartition(".")[0], *IMPLIED.get(module, ())]):
        yield from _with_needs(needed)
