"""Finds the packages that a piece of Python imports, so that `trials` installs only those.

The code may be a fragment that does not parse, and is for another Python than this one. So its
comments and strings are set aside by pattern, and the rest is searched for import statements.
"""

import re
from collections.abc import Iterator

_COMMENT_OR_STRING = re.compile(
    r"""\#[^\n]*
    | (?P<prefix>\b[rbfu]{1,2})?
      (?: (?P<triple>'''|\"\"\") (?P<long>(?:\\.|(?!(?P=triple)).)*+) (?P=triple)?
        | (?P<quote>['"]) (?P<short>(?:\\.|(?!(?P=quote))[^\n])*+) (?P=quote)? )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ESCAPES = {"\n": "", "n": "\n", "r": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_STATEMENT = re.compile(
    r"(?:^|[;:])[ \t\f]*(?:from[ \t]+(\w+)[\w. \t]*?\bimport\b|import[ \t]+([\w., \t]+))",
    re.MULTILINE,
)
_IMPORTS_BY_NAME = re.compile(r"\b(?:__import__|import_module|importorskip)\b")
_MODULE_NAME = re.compile(r"(\w+)[\w.]*")
# The start of a call that runs code, up to the code. `model.eval(` and `re.compile(` are not such.
_RUNS = r"(?:(?<![\w.])(?:eval|compile)|\bexec)[ \t]*\("
_WRAPPERS = r"(?:\s*[\w.]*\()*\s*"  # such as `textwrap.dedent(`
_STRINGS = r'((?:"\d+"[\s+]*)+)'
_FRAME = "exec_context"  # the string of a problem in which a solution runs


def imported_packages(code: str) -> set[str]:
    """The top-level names that the code imports: by statement, by name, or in a string it runs."""
    bare, strings = _without_strings(code)
    found = {
        name
        for package, modules in _STATEMENT.findall(bare)
        for name in re.findall(r"(?:^|,)\s*(\w+)", package or modules)
    }
    if _IMPORTS_BY_NAME.search(bare):
        found.update(name[1] for name in map(_MODULE_NAME.fullmatch, strings) if name)
    return found.union(*map(imported_packages, _strings_that_run(bare, strings)))


def _without_strings(code: str) -> tuple[str, list[str]]:
    """The code with no comments and with `"N"` for its Nth string, and the strings' values."""
    strings: list[str] = []

    def replace(found: re.Match[str]) -> str:
        if found[0].startswith("#"):
            return ""
        text = found["long"] or found["short"] or ""
        if "r" not in (found["prefix"] or "").lower():
            text = re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)
        strings.append(text)
        return f'"{len(strings) - 1}"'

    bare = _COMMENT_OR_STRING.sub(replace, re.sub(r"\r\n?", "\n", code))
    return bare.replace("\\\n", " "), strings


def _strings_that_run(bare: str, strings: list[str]) -> Iterator[str]:
    """Those given to `exec`, `eval` or `compile`, directly or in a variable, and the frame."""
    arguments = " ".join(re.findall(rf"{_RUNS}\s*(.*)", bare))
    variables = {_FRAME, *re.findall(r"\w+", arguments)}
    assigned = rf"\b(?:{'|'.join(sorted(variables))})[ \t]*(?::[ \t]*str[ \t]*)?\+?="
    for adjacent in re.findall(rf"(?:{_RUNS}|{assigned}){_WRAPPERS}{_STRINGS}", bare):
        yield "".join(strings[int(number)] for number in re.findall(r"\d+", adjacent))
