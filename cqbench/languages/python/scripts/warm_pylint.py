"""Loads pylint once, then checks one module named `submission` at a time for `Pylint`."""

import gc
import re
import site
import sys
import tempfile
import tokenize
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ....runtime.scripts.serving import UnfinishedError, serve, well_formed

_MODULE = "submission"
_UNREADABLE = {"syntax-error", "parse-error"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SAMPLES_BETWEEN_COLLECTIONS = 50


def start(settings: dict[str, Any]) -> Callable[[str], dict[str, Any]]:
    # Automatic garbage collection would keep walking the cached syntax trees, so `lint` runs it.
    gc.disable()
    warnings.simplefilter("ignore")
    # An ordinary interpreter has `exit`, `help` and `license`, which `-S` leaves out.
    site.setquit()
    site.setcopyright()
    site.sethelper()
    from pylint.checkers import exceptions, imports
    from pylint.lint import PyLinter
    from pylint.reporters import CollectingReporter
    from pylint.typing import FileItem

    from .astroid_isolation import Isolation

    file = Path(tempfile.mkdtemp(dir=Path.cwd())) / f"{_MODULE}.py"
    file.touch()
    # A sample can import itself and pylint's environment, but not these scripts.
    sys.path[:] = [str(file.parent), *sys.path[1:]]
    root = str(__package__).partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == root]:
        del sys.modules[name]

    linter = PyLinter(reporter=CollectingReporter())
    linter.load_default_plugins()
    wanted = {*settings["rules"], *_UNREADABLE} - {"duplicate-code", "cyclic-import"}
    linter.initialize()
    for message in linter.msgs_store.messages:
        if message.symbol not in wanted and message.default_enabled:
            linter.disable(message.msgid)
    if not settings["honors_markers"]:
        linter.process_tokens = lambda _: None  # all that it does is read `# pylint:` comments
    sorter = imports.IsortDriver(linter.config)
    imports.IsortDriver = lambda _: sorter  # costly to build, and the same for every module
    exceptions._builtin_exceptions = cache(exceptions._builtin_exceptions)  # likewise
    checkers = linter.prepare_checkers()
    session = linter._astroid_module_checker()
    check_module = session.__enter__()
    # Some checkers keep notes from one module to the next, so `lint` empties their containers.
    notes = [
        (checker, name, value.copy())
        for checker in checkers
        for name, value in vars(checker).items()
        if isinstance(value, list | dict | set) and not value and checker is not linter
    ]
    isolation = Isolation()
    isolation.install()
    gc.freeze()
    checked = 0

    def lint(code: str) -> dict[str, Any]:
        nonlocal checked
        file.unlink()  # rewriting it in place would make ext4 flush it to the disk
        file.write_bytes(code.encode())
        linter.reporter.reset()
        for checker, name, empty in notes:
            setattr(checker, name, empty.copy())
        for checker in checkers:
            checker.open()
        linter.set_current_module(_MODULE, str(file))
        try:
            module = linter.get_ast(str(file), _MODULE)
            if module is not None:
                linter._lint_file(FileItem(_MODULE, str(file), _MODULE), module, check_module)
        finally:
            isolation.reset(_MODULE)
        checked += 1
        if checked % _SAMPLES_BETWEEN_COLLECTIONS == 0:
            gc.collect()
            gc.freeze()
        messages = linter.reporter.messages
        for message in messages:
            if message.symbol in _UNREADABLE:
                return {"unreadable": well_formed(message.msg.replace(f"{file.parent}/", ""))}
        if not settings["honors_markers"]:
            _require_same_text(file, code)
        return {"defects": [_finding(message) for message in messages]}

    return lint


def _require_same_text(file: Path, code: str) -> None:
    """A `coding:` line such as UTF-7 can show pylint other code than the other tools get."""
    if "coding" not in code:
        return
    with tokenize.open(file) as stream:
        decoded = file.read_bytes().decode(stream.encoding)
    if _NOT_ASCII.sub("", decoded) != _NOT_ASCII.sub("", code):
        raise UnfinishedError("the `coding:` line changes how the code reads")


def _finding(message: Any) -> dict[str, Any]:
    return {
        "rule": message.symbol,
        "line": message.line,
        "column": message.column,
        "end_line": message.end_line,
        "end_column": message.end_column,
        "message": well_formed(message.msg),
        "severity": message.category,
        "tag": message.msg_id,
    }


if __name__ == "__main__":
    serve(start)
