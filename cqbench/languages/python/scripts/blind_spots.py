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
    r"exec|eval|compile|code\.(?:Interactive\w+|interact|compile_command)|codeop\.[cC]\w+"
    r"|runpy\.run\w+|(?:cProfile|profile|pdb)\.run(?:ctx|eval)?|doctest\.run_docstring_examples"
    r"|imp\.load_source|ctypes\.pythonapi\.PyRun\w+"
)
_MAKES_CODE = re.compile(
    r"types\.(?:Code|Function|Lambda)Type|importlib\.machinery\.Source\w+Loader"
)
_TAKES_TEXT = re.compile(r"timeit\.(?:timeit|repeat|Timer)")
_HAS_RUN_METHOD = re.compile(r"(?:cProfile|profile)\.Profile|[pb]db\.[PB]db|trace\.Trace")
_PYTHON = re.compile(r"(?:.*/)?python[\d.]*")
_IMPORTS = re.compile(
    r"(?:importlib\.)?__import__|importlib\.import_module|pkgutil\.resolve_name|pydoc\.locate"
)
_GETS = re.compile(r"getattr|inspect\.getattr_static")
_MAKES_GETTER = re.compile(r"operator\.(?:attrgetter|methodcaller)")
_NAMESPACES = ("globals", "locals", "vars", "inspect.getmembers")
_NAMESPACE_ATTRIBUTES = ("__dict__", "__globals__", "f_globals", "f_builtins")
_MODULE_DATA = ("__file__", "__name__", "__version__", "__path__", "__doc__")
# Code that has none of these words has no blind spot, and is not searched.
_SIGN = re.compile(
    r"exec|eval|compile|Type\b|codeop|runpy|rofile|[pb]db|doctest|timeit"
    r"|import_|importlib|load_source|pkgutil|pydoc|getattr|attrgetter|methodcaller|getmembers"
    r"|globals|locals|vars|modules|builtins|PyRun|Trace\b|-c\b|Interact|interact"
    r"|__dict__|__code__|[^\0-\x7f]"
)


def blind_spots(code: str, nodes: list[ast.AST]) -> list[str]:
    """The first one, as a reason for the sample's row."""
    if not _SIGN.search(code):
        return []
    found = sorted(_Search(nodes).places(code, nodes))
    return [f"line {line} {what}" for line, what in found[:1]]


class _Search(Names):
    def __init__(self, nodes: list[ast.AST]) -> None:
        super().__init__(nodes)
        self._only_tested = {part for node in nodes for part in _only_tested(node)}
        loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
        self._loop_names = {name for loop in loops for name in _names_in(loop.target)}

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
        is_eval = isinstance(call.func, ast.Name) and call.func.id == "eval"
        return is_eval and bool(call.args) and not self._has_own_text(call.args[0])

    def _has_own_text(self, node: ast.AST) -> bool:
        """An index, or the argument of a method such as `strip`, adds no text."""
        match node:
            case _ if self.spelling(node):
                return True
            case ast.Subscript(inner) | ast.Call(ast.Attribute(inner)):
                return self._has_own_text(inner)
            case ast.BinOp() | ast.JoinedStr() | ast.IfExp():
                return any(map(self._has_own_text, ast.iter_child_nodes(node)))
        return False

    def _runs_text(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(function, texts, keywords) if _TAKES_TEXT.fullmatch(
                self.origin(function)
            ):
                named = [each.value for each in keywords if each.arg in ("stmt", "setup")]
                return any(self.spelling(t) for t in texts[:2] + named if type(t) is not ast.Lambda)
            case ast.List([program, *options]) | ast.Tuple([program, *options]):
                is_python = self.origin(program) == "sys.executable" or _PYTHON.fullmatch(
                    _literal(program)
                )
                return bool(is_python) and "-c" in map(_literal, options)
            case ast.Attribute(_, "__code__", ast.Store()) | ast.Attribute(_, "exec_module"):
                return True
            case ast.Attribute(owner, "run" | "runctx") if isinstance(
                made := self._first_value(owner), ast.Call
            ):
                return bool(_HAS_RUN_METHOD.fullmatch(self.origin(made.func)))
        origin = self.origin(node)
        # A test such as `isinstance(f, types.FunctionType)` makes no function.
        is_made = node in self.called and _MAKES_CODE.fullmatch(origin)
        return bool(is_made or _RUNS_TEXT.fullmatch(origin))

    def _reaches_by_name(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            return self._hides_key(node, node.value, node.slice)
        if not isinstance(node, ast.Call):
            return False
        function, arguments = self._as_plain_call(node)
        origin = self.origin(function)
        match function, arguments:
            case _, [name, *_] if _IMPORTS.fullmatch(origin):
                return bool(self.spelling(name))
            case _, [owner, name, *default] if _GETS.fullmatch(origin):
                return self._hides(node, owner, name, has_default=bool(default))
            case _, [get, names, owner] if origin == "functools.reduce":
                return self.origin(get) == "getattr" and self._hides(node, owner, names)
            case _, [table, key] if origin == "operator.getitem":
                return self._hides_key(node, table, key)
            case ast.Call(maker, [name, *_]), [owner] if _MAKES_GETTER.fullmatch(
                self.origin(maker)
            ):
                calls_it = self.origin(maker).endswith("methodcaller")
                return self._hides(function if calls_it else node, owner, name)
            case ast.Call(maker, [key]), [table] if self.origin(maker) == "operator.itemgetter":
                return self._hides_key(node, table, key)
            case _, [name, *_] if _MAKES_GETTER.fullmatch(origin):
                return self.spelling(name) is Spelling.BUILT
            case ast.Attribute(owner, "__getattribute__" | "__getattr__"), [*given, name]:
                return self._hides(node, [*given, owner][0], name)
            case ast.Attribute(table, "get" | "pop" | "__getitem__"), [key, *_]:
                return self._hides_key(node, table, key)
        return False

    def _as_plain_call(self, call: ast.Call) -> tuple[ast.expr, list[ast.expr]]:
        """The function and its arguments, without `functools.partial` or a star before a tuple."""
        function, given = call.func, [*call.args, *(each.value for each in call.keywords)]
        match self._first_value(function):
            case ast.Call(maker, [inner, *first]) if self.origin(maker) == "functools.partial":
                function, given = inner, first + given
        arguments: list[ast.expr] = []
        for each in given:
            spread = self._first_value(each.value) if isinstance(each, ast.Starred) else None
            arguments += spread.elts if isinstance(spread, ast.Tuple | ast.List) else [each]
        return function, arguments

    def _first_value(self, node: ast.expr) -> ast.expr:
        return (self.values.get(node.id) or [node])[0] if isinstance(node, ast.Name) else node

    def _hides_key(self, node: ast.expr, table: ast.expr, key: ast.expr, depth: int = 0) -> bool:
        """Whether the table is a namespace, and the key a name that hides what is taken from it."""
        origin = self.origin(table)
        if origin == "__builtins__" or origin.endswith("sys.modules"):
            is_taken = node not in self._only_tested and _literal(key) != "__main__"
            return is_taken and bool(self.spelling(key))
        match table:
            case ast.Attribute(owner, name) if name in _NAMESPACE_ATTRIBUTES:
                return self._hides(node, owner, key)
            case ast.Call(function, owners) if self.origin(function) in _NAMESPACES:
                is_builtins = _literal(key) == "__builtins__"
                return is_builtins or self._hides(node, [*owners, table][0], key)
            case ast.Call(function, [inner, *_]) if self.origin(function) == "dict":
                pass
            case _:
                inner = self._first_value(table)
        is_new = inner is not table and depth < MAX_DEPTH
        return is_new and self._hides_key(node, inner, key, depth + 1)

    def _hides(
        self, node: ast.expr, owner: ast.expr, name: ast.expr, *, has_default: bool = False
    ) -> bool:
        """Reading data by name, or asking if an object has a method, is ordinary."""
        spelling, is_module = self.spelling(name), bool(self.origin(owner))
        if spelling is Spelling.OPEN:
            return False
        if node in self.called:
            is_needed = spelling is Spelling.LITERAL and not has_default
            return is_module or is_needed or spelling is Spelling.BUILT
        if is_module:
            return not _names_data(name) and (
                spelling is Spelling.BUILT or (spelling is Spelling.LITERAL and not has_default)
            )
        return spelling is Spelling.BUILT and self._loop_names.isdisjoint(_names_in(name))


def _names_data(name: ast.expr) -> bool:
    """A module's constants are in capitals."""
    is_upper = isinstance(name, ast.Call) and getattr(name.func, "attr", "") == "upper"
    return is_upper or _literal(name).isupper() or _literal(name) in _MODULE_DATA


def _literal(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _names_in(node: ast.expr) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _only_tested(node: ast.AST) -> list[ast.expr]:
    """The parts of a node from which no function can be taken."""
    match node:
        case ast.Expr(value) | ast.If(value) | ast.UnaryOp(_, value) | ast.Compare(value):
            return [value]
        case ast.Attribute(value, name) if name in _MODULE_DATA:
            return [value]
    return []
