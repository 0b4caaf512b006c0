"""The documented functions of a source tree, as source tuples without models."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from cqbench.benchmarks.tuple_analysis import function_reader
from cqbench.benchmarks.tuples import HUMAN, SourceTuple
from cqbench.core.errors import InputError
from cqbench.core.terminal import progress
from cqbench.inputs.records import well_formed
from cqbench.languages.registry import LANGUAGES
from cqbench.runtime.supervisor import AnalysisError, Supervisor

_NOT_THE_USERS = {"__pycache__", "node_modules", "site-packages"}


def documented_functions(
    root: Path, language: str | None, unread: dict[str, str]
) -> Iterator[SourceTuple]:
    """A file that cannot be read or parsed goes into `unread`, with the reason."""
    languages = {
        f".{each.extension}": name for name, each in LANGUAGES.items() if language in (None, name)
    }
    files = [file for file in _walk(root) if file.suffix in languages and file.is_file()]
    if not files:
        raise InputError(
            f"{root} is not a folder with {', '.join(languages)} files. Check --from-source."
        )
    with closing(Supervisor()) as supervisor, progress("Reading", len(files)) as show:
        reader = function_reader(supervisor)
        for done, file in enumerate(files):
            show(done)
            name, own = well_formed(str(file.relative_to(root))), languages[file.suffix]
            try:
                reply = reader.ask({"language": own, "file": file.read_text("utf-8-sig")})
            except (UnicodeDecodeError, OSError) as error:
                reply = AnalysisError(getattr(error, "strerror", "not UTF-8 text"))
            if isinstance(reply, AnalysisError):
                unread[name] = str(reply)
                continue
            for line, (docstring, code) in reply.items():
                yield SourceTuple(own, f"{name}:{line}", well_formed(docstring), {HUMAN: code})


def _walk(root: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(root):
        below[:] = sorted(n for n in below if not n.startswith(".") and n not in _NOT_THE_USERS)
        yield from (Path(folder, name) for name in sorted(names))
