"""Functions cut from real code bases, read in place: Python's library, the JDK, any C tree."""

import ast
import random
import re
import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path

from cqbench.analyzers.protocols import CORRECTED
from cqbench.languages.java.pmd import pmd_environment
from cqbench.languages.structure import python_environment
from cqbench.toolchain.install import ensure

_LINES = range(5, 80)
_PER_FILE = 3
# Both lean on the usual layout: the closing brace is indented like the header.
_JAVA_METHOD = re.compile(
    r"^    (?:public|private|protected|static) [^;=\n]*\([^;{]*\{\n.*?^    \}$",
    re.MULTILINE | re.DOTALL,
)
_C_FUNCTION = re.compile(
    r"^(?:[a-z][\w *]*\n)?[a-z_][\w *]*\([^;{#]*\)\s*\{\n.*?^\}", re.MULTILINE | re.DOTALL
)
_JAVA_IMPORT = re.compile(r"^import .*\b(\w+|\*);$", re.MULTILINE)
_C_INCLUDE = re.compile(r"^#\s*include <.*>", re.MULTILINE)


def cut(language: str, count: int, seed: int, c_sources: Path | None = None) -> list[str]:
    chance = random.Random(seed)
    functions: dict[str, None] = {}
    for source in _sources(language, chance, c_sources):
        found = [code for code in _CUTTERS[language](source) if code.count("\n") in _LINES]
        functions.update(dict.fromkeys(chance.sample(found, min(_PER_FILE, len(found)))))
        if len(functions) >= count:
            return list(functions)[:count]
    raise SystemExit(f"Found only {len(functions)} {language} functions.")


def _sources(language: str, chance: random.Random, c_sources: Path | None) -> Iterator[str]:
    if language == "java":
        with zipfile.ZipFile(ensure(pmd_environment()).prefix / "lib/jvm/lib/src.zip") as archive:
            names = [name for name in archive.namelist() if name.endswith(".java")]
            for name in chance.sample(names, len(names)):
                yield archive.read(name).decode(errors="replace")
        return
    if language == "python":
        library = ensure(python_environment(CORRECTED)).prefix / f"lib/python{CORRECTED.python}"
        files = sorted(file for file in library.rglob("*.py") if "site-packages" not in file.parts)
    else:
        files = sorted(c_sources.rglob("*.c")) if c_sources else []
    for file in chance.sample(files, len(files)):
        yield file.read_text("utf-8", errors="replace")


def _python(source: str) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return
    lines = source.split("\n")
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            body = textwrap.dedent("\n".join(lines[node.lineno - 1 : node.end_lineno]))
            used = [
                each
                for each in imports
                if any((n.asname or n.name).partition(".")[0] in body for n in each.names)
            ]
            yield "".join(f"{ast.unparse(each)}\n" for each in used) + body + "\n"


def _java(source: str) -> Iterator[str]:
    for method in _JAVA_METHOD.findall(source):
        used = [
            line[0] for line in _JAVA_IMPORT.finditer(source) if line[1] == "*" or line[1] in method
        ]
        yield "\n".join([*used, textwrap.dedent(method)]) + "\n"


def _c(source: str) -> Iterator[str]:
    includes = [line for line in _C_INCLUDE.findall(source) if "config.h" not in line]
    for function in _C_FUNCTION.findall(source):
        yield "\n".join([*includes, function]) + "\n"


_CUTTERS = {"python": _python, "java": _java, "c": _c}
