"""Finds where Python code hides what it runs from the analyzers, for `structure`.

That is text which is run as code, and a function or module which is reached by a name that the
code itself spells. A name that comes from a caller hides nothing of the sample's own.
"""

import ast
import re
import unicodedata
from collections.abc import Iterator

from .names import MAX_DEPTH, Names, Spelling

_RUNS_TEXT = re.compile(
    r"exec|eval|compile|types\.(?:Code|Function|Lambda)Type|(?:code|codeop)\.\w+|runpy\.\w+"
    r"|(?:cProfile|profile|pdb|bdb)\.run\w*|doctest\.run_docstring_examples"
)
_TAKES_TEXT = re.compile(r"timeit\.(?:timeit|repeat|Timer)")
_IMPORTS = re.compile(
    r"(?:importlib\.)?__import__|importlib\.(?:import_module|util\.find_spec)"
    r"|pkgutil\.resolve_name|pydoc\.locate"
)
_GETS = re.compile(r"getattr|inspect\.getattr_static|\w+\.__getattribute__")
_MAKES_GETTER = re.compile(r"operator\.(?:attrgetter|methodcaller)")
_NAMESPACES = ("globals", "locals", "vars")
# Code that has none of these words has no blind spot, and is not searched.
_SIGN = re.compile(
    r"exec|eval|compile|Type\b|\bcode(?:op)?\b|runpy|rofile|[pb]db|doctest|timeit|import_|importlib"
    r"|pkgutil|pydoc|getattr|attrgetter|methodcaller|globals|locals|vars|modules|__[dbc]|[^\0-\x7f]"
)


def blind_spots(code: str, nodes: list[ast.AST]) -> list[str]:
    """The first one, as a reason for the sample's row."""
    if not _SIGN.search(code):
        return []
    found = sorted(_Search(nodes).places(code, nodes))
    return [f"line {line} {what}" for line, what in found[:1]]


class _Search(Names):
    def places(self, code: str, nodes: list[ast.AST]) -> Iterator[tuple[int, str]]:
        lines = [] if code.isascii() else code.encode().splitlines()
        evaluations = {call.func for call in self.calls if self._evaluates_input(call)}
        for node in nodes:
            if not isinstance(node, ast.expr) or node in evaluations:
                continue
            if self._runs_text(node):
                yield node.lineno, "runs text as code"
            elif self._reaches_by_name(node):
                yield node.lineno, "reaches a function or module by a name in a string"
            elif lines and isinstance(node, ast.Name | ast.Attribute):
                text = lines[(node.end_lineno or 1) - 1][: node.end_col_offset].decode()
                name = node.id if isinstance(node, ast.Name) else node.attr
                if name.isascii() and not unicodedata.is_normalized("NFKC", text[-len(name) :]):
                    yield node.lineno, "spells a name with look-alike letters"

    def _evaluates_input(self, call: ast.Call) -> bool:
        """The analyzers report a plain `eval`, and its input is none of the sample's own code."""
        if not (isinstance(call.func, ast.Name) and call.func.id == "eval" and call.args):
            return False
        return not any(self.spelling(part) for part in ast.walk(call.args[0]))

    def _runs_text(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and _TAKES_TEXT.fullmatch(self.origin(node.func)):
            values = [*node.args[:2], *(k.value for k in node.keywords if k.arg == "stmt")]
            return any(self.spelling(value) for value in values)
        if isinstance(node, ast.List | ast.Tuple) and node.elts:
            flags = [each.value for each in node.elts if isinstance(each, ast.Constant)]
            return "-c" in flags and self.origin(node.elts[0]) == "sys.executable"
        if isinstance(node, ast.Attribute) and node.attr == "__code__":
            return isinstance(node.ctx, ast.Store)
        origin = self.origin(node)
        # A test such as `isinstance(f, types.FunctionType)` makes no function.
        is_used = node in self.called or not origin.startswith("types.")
        return is_used and bool(_RUNS_TEXT.fullmatch(origin))

    def _reaches_by_name(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            return self._hides_key(node, node.value, node.slice)
        if not isinstance(node, ast.Call):
            return False
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        origin = self.origin(node.func)
        method = node.func if isinstance(node.func, ast.Attribute) else None
        if not arguments:
            return False
        if _IMPORTS.fullmatch(origin):
            return bool(self.spelling(arguments[0]))
        if _GETS.fullmatch(origin) and len(arguments) > 1:
            return self._hides(node, *arguments[:2], has_default=len(arguments) > 2)
        if _MAKES_GETTER.fullmatch(origin):
            uses = [call for call in self.calls if call.func is node and call.args]
            is_built = self.spelling(arguments[0]) is Spelling.BUILT
            return is_built or any(self._hides(use, use.args[0], arguments[0]) for use in uses)
        if method and method.attr in ("__getattribute__", "__getattr__"):
            return self._hides(node, method.value, arguments[0])
        is_lookup = method and method.attr in ("get", "pop", "__getitem__")
        return bool(method and is_lookup and self._hides_key(node, method.value, arguments[0]))

    def _hides_key(self, node: ast.expr, table: ast.expr, key: ast.expr, depth: int = 0) -> bool:
        """Whether the table is a namespace, and the key a name that hides what is taken from it."""
        if self.origin(table) in ("sys.modules", "__builtins__"):
            return bool(self.spelling(key))
        if isinstance(table, ast.Attribute) and table.attr in ("__dict__", "__globals__"):
            return self._hides(node, table.value, key)
        if isinstance(table, ast.Call) and self.origin(table.func) in _NAMESPACES:
            if not table.args:
                is_builtins = isinstance(key, ast.Constant) and key.value == "__builtins__"
                return is_builtins or self._hides(node, table, key)
            return self._hides(node, table.args[0], key)
        inner: list[ast.expr] = []
        if isinstance(table, ast.Name):
            inner = self.values.get(table.id, [])[:1]
        elif isinstance(table, ast.Call) and self.origin(table.func) == "dict":
            inner = table.args[:1]
        return depth < MAX_DEPTH and any(self._hides_key(node, t, key, depth + 1) for t in inner)

    def _hides(
        self, node: ast.expr, owner: ast.expr, name: ast.expr, *, has_default: bool = False
    ) -> bool:
        """Reading data by a literal name, or asking if an object has a method, is ordinary."""
        spelling, is_called = self.spelling(name), node in self.called
        if spelling in (Spelling.OPEN, Spelling.BUILT):
            return spelling is Spelling.BUILT
        if self.origin(owner):
            return is_called or (spelling is Spelling.LITERAL and not has_default)
        return is_called and spelling is Spelling.LITERAL and not has_default
