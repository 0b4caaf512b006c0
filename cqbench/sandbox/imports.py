"""Which of a program's imports can be done before it starts, with no change to its verdict.

An import changes what other code sees: once anything has imported `sklearn.metrics`, a program
can use it after a bare `import sklearn`. So only a program's own imports are done ahead. Those
that it opens with are safe. A later one is, if the code before it cannot name what it brings.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

# In the order of importing, which lets most programs share the slow first steps.
_LIBRARIES = (
    *("tensorflow", "keras", "torch", "numpy", "pandas", "matplotlib", "PIL", "seaborn"),
    *("scipy", "sklearn", "statsmodels", "xgboost", "gensim", "mpl_toolkits", "yaml"),
)
# Importing these does nothing else that matters. Seaborn, for one, adds colour maps.
_INERT = ("numpy", "pandas", "scipy", "sklearn", "statsmodels")
# Commands, self-tests, and modules that exist to change others.
_UNFIT = re.compile(r"\.(_|test(?!ing)|setup|conftest|experimental|distutils|f2py)")
_IMPORT = r"(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]+?)[ \t]*(?:#.*)?\r?$"
_IMPORTS = re.compile(f"^{_IMPORT}", re.MULTILINE)
_OPENING = re.compile(rf"(?:(?:{_IMPORT}|[ \t]*(?:#.*)?\r?$)\n)*", re.MULTILINE)
_WORD = re.compile(r"\w+")
_MOST_IMPORTS = 40


@dataclass(frozen=True)
class Import:
    module: str
    preceding: str = ""  # the code that may run before it

    def goes_unnoticed(self, brought: Iterable[tuple[str, str]]) -> bool:
        """`brought` has the first and the last name of each submodule that the import loads."""
        if not self.preceding:
            return True
        words = set(_WORD.findall(self.preceding))
        return "modules" not in words and not any(
            last in words and first in words for first, last in brought
        )


def early_imports(code: str) -> list[Import]:
    opening = _OPENING.match(code)
    start = opening.end() if opening else 0
    found = dict(_opening_imports(code[:start]))
    for _, statement in zip(range(_MOST_IMPORTS), _IMPORTS.finditer(code, start), strict=False):
        preceding = code[: statement.start()]
        if not (preceding.count('"""') % 2 or preceding.count("'''") % 2):
            for module in _modules(statement):
                if module.partition(".")[0] in _INERT:
                    found.setdefault(module, Import(module, preceding))
    if "numpy" in found and ".testing." in code:  # NumPy imports this one when it is first used
        found.setdefault("numpy.testing", Import("numpy.testing", code.replace(".testing", "")))
    return list(found.values())[:_MOST_IMPORTS]


@lru_cache(maxsize=1024)
def _opening_imports(opening: str) -> dict[str, Import]:
    modules = {module for statement in _IMPORTS.finditer(opening) for module in _modules(statement)}
    ordered = sorted(modules, key=lambda name: (_LIBRARIES.index(name.partition(".")[0]), name))
    return {module: Import(module) for module in ordered}


def _modules(statement: re.Match[str]) -> Iterator[str]:
    """All that the statement may load, each after its package."""
    package, names = statement.groups()
    for name in filter(None, map(str.split, names.split(","))):
        path = f"{package}.{name[0]}" if package else name[0]
        steps = path.split(".")
        if steps[0] in _LIBRARIES and not _UNFIT.search(path):
            yield from (".".join(steps[:count]) for count in range(1, len(steps) + 1))
