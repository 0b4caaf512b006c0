"""Works out what the names in a Python sample stand for, for `blind_spots`."""

import ast
import re
from enum import IntEnum

from .bindings import BUILTINS, Bindings

MAX_DEPTH = 50
# Functions and modules whose result follows from their arguments.
_PURE = frozenset(
    """chr ord str bytes bytearray reversed sorted map filter list tuple set dict format int zip
    range enumerate len next iter min max sum abs hex repr ascii base64 binascii codecs zlib gzip
    bz2 lzma json urllib html operator functools itertools contextlib re string struct textwrap
    unicodedata""".split()  # noqa: SIM905
)
_BUILTINS_PREFIX = re.compile(r"^(?:_*builtins_*|\w+\.__self__)\.")


class Spelling(IntEnum):
    """How far the code itself fixes a value."""

    OPEN = 0  # depends on the caller
    CHOSEN = 1  # one of several literals
    LITERAL = 2
    BUILT = 3  # computed from constants alone


class Names(Bindings):
    def __init__(self, nodes: list[ast.AST]) -> None:
        super().__init__(nodes)
        self._spellings: dict[str, Spelling] = {}

    def origin(self, node: ast.expr, depth: int = 0) -> str:
        """The dotted name of the builtin, module or module's member, or else nothing."""
        if depth < MAX_DEPTH and isinstance(node, ast.Attribute):
            base = self.origin(node.value, depth + 1)
            return base and _BUILTINS_PREFIX.sub("", f"{base}.{node.attr}")
        if depth < MAX_DEPTH and isinstance(node, ast.Name):
            if node.id in self.imported:
                return self.imported[node.id].removeprefix("builtins.")
            if node.id in BUILTINS and node not in self.shadowed:
                return node.id
            if values := self.values.get(node.id):
                is_itself = isinstance(values[0], ast.Name) and values[0].id == node.id
                if is_itself:
                    return node.id if node.id in BUILTINS else ""
                return self.origin(values[0], depth + 1)
        return ""

    def spelling(self, node: ast.AST, depth: int = 0) -> Spelling:
        def of(*parts: ast.AST) -> list[Spelling]:
            return [self.spelling(part, depth + 1) for part in parts]

        if depth > MAX_DEPTH:
            return Spelling.BUILT
        match node:
            case ast.Constant() | ast.Attribute(_, "__doc__"):
                return Spelling.LITERAL
            case ast.Name() | ast.Attribute() if self.origin(node).partition(".")[0] in _PURE:
                return Spelling.LITERAL
            case ast.Name(name):
                return self._spelling_of_name(name, depth)
            case ast.Attribute(_, name) if f".{name}" in self.values:
                return self._spelling_of_name(f".{name}", depth)
            case ast.IfExp(_, one, other):
                return (
                    Spelling.BUILT if Spelling.BUILT in (both := of(one, other)) else _choice(both)
                )
            case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) | ast.Dict(_, parts):
                return _choice(of(*parts))
            case ast.Starred(inner) | ast.NamedExpr(_, inner):
                return of(inner)[0]
            case ast.Subscript(_, ast.Slice(None, ast.Constant(0))):
                return Spelling.LITERAL  # nothing of the caller's text is left
            case ast.Call():
                return self._spelling_of_call(node, depth)
        operands = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        is_constant = all(of(*operands)) and (operands or isinstance(node, ast.Slice))
        return Spelling.BUILT if is_constant else Spelling.OPEN

    def _spelling_of_name(self, name: str, depth: int) -> Spelling:
        if name not in self._spellings:
            # A value may use the name itself, as in `name += "tem"`, so the first is judged alone.
            self._spellings[name] = Spelling.OPEN
            values = self.values.get(name, [])
            is_callers = name in self.parameters and self.passed.isdisjoint(values)
            found = [Spelling.OPEN] if is_callers or not values else []
            for value in values:
                if found:
                    self._spellings[name] = found[0]
                is_empty = isinstance(value, ast.List) and not value.elts and len(values) > 1
                found.append(Spelling.LITERAL if is_empty else self.spelling(value, depth + 1))
            self._spellings[name] = Spelling.BUILT if Spelling.BUILT in found else _choice(found)
        return self._spellings[name]

    def _spelling_of_call(self, call: ast.Call, depth: int) -> Spelling:
        function = call.func
        if isinstance(function, ast.Name) and f"{function.id}()" in self.values:
            return self._spelling_of_name(f"{function.id}()", depth)
        origin = self.origin(function)
        inputs = [*call.args, *(keyword.value for keyword in call.keywords)]
        inputs = [each for each in inputs if not isinstance(each, ast.Lambda)]
        if isinstance(function, ast.Attribute) and not origin:
            inputs.append(function.value)
        elif origin.partition(".")[0] not in _PURE:
            return Spelling.OPEN
        if not (inputs and all(self.spelling(each, depth + 1) for each in inputs)):
            return Spelling.OPEN
        only_lists = (
            getattr(function, "attr", "") in ("items", "keys", "values") or origin == "sorted"
        )
        return Spelling.CHOSEN if only_lists else Spelling.BUILT


def _choice(spellings: list[Spelling]) -> Spelling:
    if not (spellings and all(spellings)):
        return Spelling.OPEN
    return max(spellings) if len(spellings) == 1 or Spelling.BUILT in spellings else Spelling.CHOSEN
