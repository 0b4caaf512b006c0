"""Where a test's `setup`, a solution and the test's `check` go in a problem's own program."""

import ast
import re
import warnings
from typing import NamedTuple

INSERT = "[insert]"
_INPUT = "test_input"
_CLOSE_FIGURES = "__import__('matplotlib.pyplot').pyplot.close('all')\n"  # binds no name
_ENDS_THE_FIGURE = ("plt.show()", "plt.clf()", "plt.close()", "savefig")
# A file that only the official input generator writes. The test's `setup` builds the model instead.
_LOADS_A_MODEL = re.compile(r"^\w+\.load_state_dict\(torch\.load\(.*\n", re.MULTILINE)


class FrameError(Exception):
    """A problem's `code_context` has no frame that a test can be put in."""


class Frame(NamedTuple):
    """The code that runs before `setup`, and after it. One of the two holds `[insert]`."""

    before: str
    after: str
    plots: bool

    def around(self, solution: str) -> tuple[str, str]:
        if self.plots:
            lines = solution.split("\n")
            kept = (line for line in lines if not any(end in line for end in _ENDS_THE_FIGURE))
            solution = "\n".join(kept)
        return self.before.replace(INSERT, solution), self.after.replace(INSERT, solution)


def read_frame(code_context: str, reference: str, *, plots: bool) -> Frame:
    text = exec_context(code_context)
    lines = re.findall(r".*\n|.+", text)
    module = _parses(text.replace(INSERT, f"{indent_of(reference)}_"))
    if module is None:
        raise FrameError("`exec_context` does not parse around the reference")
    if found := _input_statement(module):
        outer, inner = found
        before, after = lines[: outer.lineno - 1], lines[inner.end_lineno :]
        if inner is not outer:  # a helper that read the input now finds what `setup` defined
            head = lines[outer.lineno - 1 : inner.lineno - 1]
            after = [*head, lines[inner.lineno - 1][: inner.col_offset] + "pass\n", *after]
    else:
        line = text.partition(INSERT)[0].count("\n") + 1
        start = max((each.lineno for each in module.body if each.lineno <= line), default=line)
        before, after = lines[: start - 1], lines[start - 1 :]
    opening = _LOADS_A_MODEL.sub("", "".join(before))
    return Frame(opening + _CLOSE_FIGURES * plots, "".join(after), plots)


def indent_of(solution: str) -> str:
    """That of a function's body, or none."""
    first = re.search(r"^([ \t]*)[^\s#]", solution, re.MULTILINE)
    return first[1] if first else ""


def exec_context(code_context: str) -> str:
    module = _parses(code_context)
    if module is None:
        raise FrameError("`code_context` does not parse")
    for statement in reversed(module.body):
        match statement:
            case ast.Assign([ast.Name("exec_context")], ast.Constant(str(text))):
                if text.count(INSERT) == 1:
                    return text
                break
    raise FrameError(f"`code_context` sets no string `exec_context` with one {INSERT}")


def _input_statement(module: ast.Module) -> tuple[ast.stmt, ast.stmt] | None:
    """The top-level statement that reads `test_input`, and the innermost one that does."""
    readers = [node for node in ast.walk(module) if isinstance(node, ast.stmt) and _reads(node)]
    if not readers:
        return None
    outer, inner = readers[0], readers[-1]  # `walk` goes from the outside in
    if not set(readers) <= {node for node in ast.walk(outer) if inner in ast.walk(node)}:
        raise FrameError(f"more than one statement of `exec_context` reads {_INPUT}")
    return outer, inner


def _reads(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Name) and node.id == _INPUT for node in ast.walk(statement))


def _parses(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of an unknown escape in a string
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return None
