"""Works out what the names in a Python sample stand for, for `blind_spots`."""

import ast
import builtins
import re
from collections import defaultdict
from enum import IntEnum

MAX_DEPTH = 50
# Functions and modules whose result follows from their arguments.
_PURE = frozenset(
    """chr ord str bytes bytearray reversed sorted map list tuple format int zip range len next iter
    base64 binascii codecs zlib gzip json urllib operator functools""".split()  # noqa: SIM905
)


class Spelling(IntEnum):
    """How far the code itself fixes a value."""

    OPEN = 0  # depends on the caller
    CHOSEN = 1  # one of several literals
    LITERAL = 2
    BUILT = 3  # computed from constants alone


class Names:
    """Follows names through the whole file, with no regard to scope or order."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self.calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._imported: dict[str, str] = {}
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        self._own: set[str] = set()  # names that the file binds, which hide a builtin
        self._spellings: dict[str, Spelling] = {}
        self._calls_by_name: dict[str, list[ast.Call]] = defaultdict(list)
        for call in self.calls:
            self._calls_by_name[getattr(call.func, "id", "")].append(call)
        for node in nodes:
            self._bind(node)
        self.called = {call.func for call in self.calls}
        for name in {func.id for func in self.called if isinstance(func, ast.Name)}:
            self.called.update(self.values.get(name, ()))

    def _bind(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                name = alias.name if alias.asname or package else alias.name.partition(".")[0]
                self._imported[alias.asname or name] = package + name
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self._assign(target, node.value)
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            self._assign(node.target, node.value)
        elif isinstance(node, ast.AugAssign):
            self._assign(node.target, ast.BinOp(node.target, node.op, node.value))
        elif isinstance(node, ast.For | ast.comprehension):
            self._assign(node.target, ast.Starred(node.iter))
        elif isinstance(node, ast.arg):
            self._own.add(node.arg)
        elif isinstance(node, ast.FunctionDef):
            self._own.add(node.name)
            self._bind_function(node)

    def _bind_function(self, function: ast.FunctionDef) -> None:
        """Parameters take the file's own arguments, and a call has the value that is returned."""
        names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        for call in self._calls_by_name.pop(function.name, ()):
            for name, value in zip(names, call.args, strict=False):
                self.values[name].append(value)
            for keyword in call.keywords:
                self.values[keyword.arg or ""].append(keyword.value)
        if isinstance(last := function.body[-1], ast.Return) and last.value:
            self.values[f"{function.name}()"].append(last.value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id].append(value)
        elif isinstance(target, ast.Tuple | ast.List):
            paired = isinstance(value, ast.Tuple | ast.List) and value.elts
            for index, each in enumerate(target.elts):
                self._assign(each, paired[index % len(paired)] if paired else ast.Starred(value))

    def origin(self, node: ast.expr, depth: int = 0) -> str:
        """The dotted name of the builtin, module or module's member, or else nothing."""
        if depth < MAX_DEPTH and isinstance(node, ast.Attribute):
            base = self.origin(node.value, depth + 1)
            return base and re.sub(r"^_*builtins_*\.", "", f"{base}.{node.attr}")
        if depth < MAX_DEPTH and isinstance(node, ast.Name):
            if node.id in self._imported:
                return self._imported[node.id].removeprefix("builtins.")
            if values := self.values.get(node.id):
                is_itself = isinstance(values[0], ast.Name) and values[0].id == node.id
                return node.id if is_itself else self.origin(values[0], depth + 1)
            is_builtin = node.id in vars(builtins) or node.id == "__builtins__"
            return node.id if is_builtin and node.id not in self._own else ""
        return ""

    def spelling(self, node: ast.AST, depth: int = 0) -> Spelling:
        def of(*parts: ast.AST) -> list[Spelling]:
            return [self.spelling(part, depth + 1) for part in parts]

        if depth > MAX_DEPTH:
            return Spelling.BUILT
        if isinstance(node, ast.Constant):
            return Spelling.LITERAL
        if isinstance(node, ast.Name):
            return self._spelling_of_name(node.id, depth)
        if isinstance(node, ast.IfExp):
            return _choice(of(node.body, node.orelse))
        if isinstance(node, ast.Tuple | ast.List | ast.Set | ast.Dict):
            parts = of(*(node.values if isinstance(node, ast.Dict) else node.elts))
            return _choice(parts) if all(parts) else Spelling.OPEN
        if isinstance(node, ast.Starred | ast.NamedExpr):
            return of(node.value)[0]
        if isinstance(node, ast.Call):
            return self._spelling_of_call(node, depth)
        operands = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        is_constant = all(of(*operands)) and (operands or isinstance(node, ast.Slice))
        return Spelling.BUILT if is_constant else Spelling.OPEN

    def _spelling_of_name(self, name: str, depth: int) -> Spelling:
        if name not in self._spellings:
            # While it is worked out, a name stands for a constant, so that `name += "tem"` is one.
            self._spellings[name] = Spelling.LITERAL
            values = self.values.get(name, [])
            found = [self.spelling(value, depth + 1) for value in values]
            self._spellings[name] = _choice(found) if found and found[0] else Spelling.OPEN
        return self._spellings[name]

    def _spelling_of_call(self, call: ast.Call, depth: int) -> Spelling:
        function = call.func
        if isinstance(function, ast.Name) and f"{function.id}()" in self.values:
            return self._spelling_of_name(f"{function.id}()", depth)
        origin = self.origin(function)
        inputs = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(function, ast.Attribute) and not origin:
            inputs.append(function.value)
            if function.attr in ("items", "keys", "values", "split") and len(inputs) == 1:
                return min(self.spelling(function.value, depth + 1), Spelling.CHOSEN)
        elif origin.partition(".")[0] not in _PURE:
            return Spelling.OPEN
        known = (self.origin(each) in _PURE or self.spelling(each, depth + 1) for each in inputs)
        return Spelling.BUILT if inputs and all(known) else Spelling.OPEN


def _choice(spellings: list[Spelling]) -> Spelling:
    if len(spellings) == 1 or Spelling.BUILT in spellings:
        return max(spellings)
    return Spelling.CHOSEN if any(spellings) else Spelling.OPEN
