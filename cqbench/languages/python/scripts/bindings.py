"""Collects what a Python sample binds to each of its names, for `names`."""

import ast
import builtins
from collections import defaultdict

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
BUILTINS = frozenset({*vars(builtins), "__builtins__"})


class Bindings:
    """Follows names through the whole file, with no regard to order, and little to scope."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self.calls = [node for node in nodes if isinstance(node, ast.Call)]
        self.imported: dict[str, str] = {}
        # By `name`, by `.attribute`, and by `function()` for what it returns.
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        self.parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
        self.passed: set[ast.expr] = set()  # the values that are given to parameters
        self.shadowed = _shadowed(nodes[0])
        self._callers: dict[object, list[ast.Call]] = defaultdict(list)
        examples = _examples(nodes[0])
        for call in self.calls:
            if call not in examples:
                self._callers[getattr(call.func, "id", call.func)].append(call)
        for node in nodes:
            self._bind(node)
        self.called = self._called()

    def _bind(self, node: ast.AST) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                package = ""
                if isinstance(node, ast.ImportFrom):
                    package = f"{'.' * node.level}{node.module}."
                for alias in node.names:
                    name = alias.name if alias.asname or package else alias.name.partition(".")[0]
                    self.imported[alias.asname or name] = package + name
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign() | ast.NamedExpr() if node.value:
                self._assign(node.target, node.value)
            case ast.withitem(value, ast.expr() as target):
                self._assign(target, value)
            case ast.AugAssign(target, _, value) | ast.Call(
                ast.Attribute(target, "append" | "extend" | "insert"), [*_, value]
            ):
                self._assign(target, ast.BinOp(target, ast.Add(), value))
            case ast.For() | ast.comprehension():
                self._assign(node.target, ast.Starred(node.iter))
            case ast.ClassDef():
                for each in node.body:
                    if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name):
                        self.values[f".{each.targets[0].id}"].append(each.value)
            case ast.Lambda():
                self._pass(node, self._callers.pop(node, []))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                lines = range(node.lineno + 1, (node.end_lineno or 0) + 1)
                calls = self._callers.pop(node.name, [])
                self._pass(node, [call for call in calls if call.lineno not in lines])
                if isinstance(last := node.body[-1], ast.Return) and last.value:
                    self.values[f"{node.name}()"].append(last.value)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id].append(value)
            if isinstance(value, ast.Lambda):
                self._pass(value, self._callers.pop(target.id, []))
                self.values[f"{target.id}()"].append(value.body)
        elif isinstance(target, ast.Attribute):
            self.values[f".{target.attr}"].append(value)
        elif isinstance(target, ast.Tuple | ast.List):
            paired = isinstance(value, ast.Tuple | ast.List) and value.elts
            for index, each in enumerate(target.elts):
                self._assign(each, paired[index % len(paired)] if paired else ast.Starred(value))

    def _pass(self, function: _Function, calls: list[ast.Call]) -> None:
        """A plain default is the caller's to replace, unless the caller is the file itself."""
        names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
        given = [pair for pair in defaults if calls or isinstance(pair[1], ast.BinOp | ast.Call)]
        for call in calls:
            given += zip(names, call.args, strict=False)
            given += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
        for name, value in given:
            self.values[name].append(value)
            self.passed.add(value)

    def _called(self) -> set[ast.expr]:
        """Every expression whose value may end up being called."""
        called: set[ast.expr] = set()
        waiting = [call.func for call in self.calls]
        followed: set[str] = set()
        while waiting:
            if (node := waiting.pop()) in called:
                continue
            called.add(node)
            match node:
                case ast.Name(name) | ast.Call(ast.Name(name)):
                    key = name if isinstance(node, ast.Name) else f"{name}()"
                    waiting += () if key in followed else self.values.get(key, ())
                    followed.add(key)
                case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                    waiting += parts
                case ast.IfExp(_, one, other):
                    waiting += one, other
                case ast.Subscript(inner) | ast.Starred(inner) | ast.ListComp(inner):
                    waiting.append(inner)
        return called


def _examples(module: ast.AST) -> set[ast.AST]:
    """The code that shows how the file is used. Its arguments stand for a caller's."""
    return {
        node
        for statement in ast.iter_child_nodes(module)
        if isinstance(statement, ast.If | ast.Expr | ast.Assert)
        for node in ast.walk(statement)
    }


def _shadowed(module: ast.AST) -> set[ast.Name]:
    """The uses of a builtin's name where the file has given it another meaning."""
    shadowed: set[ast.Name] = set()
    scopes: list[tuple[ast.AST, set[str]]] = [(module, set())]
    for scope, outer in scopes:
        own = list(ast.iter_child_nodes(scope))
        for node in own:
            if not isinstance(node, _Function | ast.ClassDef):
                own += ast.iter_child_nodes(node)
        bound = outer | (BUILTINS & set(map(_bound_by, own)))
        shadowed.update(node for node in own if isinstance(node, ast.Name) and node.id in bound)
        inherited = outer if isinstance(scope, ast.ClassDef) else bound
        scopes += [(node, inherited) for node in own if isinstance(node, _Function | ast.ClassDef)]
    return shadowed


def _bound_by(node: ast.AST) -> str:
    match node:
        case (
            ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name)
        ):
            return name
        case ast.ImportFrom("re", [ast.alias("*")]):
            return "compile"
    return ""
