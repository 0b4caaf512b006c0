"""Patterns as `.gitignore` has them, which tell the search for files what to leave out.

A pattern speaks only of the file or folder that it names. The search does not enter a folder that
is left out, and within one that is let in again, the other patterns still hold.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wcmatch import glob

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
_TRAILING_SPACES = re.compile(r"(?<![\\ ]) +$")


class Pattern(NamedTuple):
    folder: str  # that it is relative to, with a slash at the end
    matches: Callable[[str], bool]
    only_folders: bool
    leaves_out: bool  # or else it lets in again


def patterns(folder: Path, lines: Iterable[str]) -> list[Pattern]:
    found = []
    for line in (_TRAILING_SPACES.sub("", line) for line in lines if not line.startswith("#")):
        if name := line.removeprefix("!").removesuffix("/"):
            anchored = name.removeprefix("/") if "/" in name else f"**/{name}"
            matches = glob.compile(anchored, flags=_FLAGS).match
            prefix = f"{folder}/".replace("//", "/")
            found.append(Pattern(prefix, matches, line.endswith("/"), not line.startswith("!")))
    return found


def read_patterns(file: Path, folder: Path) -> list[Pattern]:
    """Like git, this passes over a file that it cannot read."""
    with suppress(OSError):
        text = os.fsdecode(file.read_bytes()) if file.is_file() else ""
        return patterns(folder, re.split(r"\r?\n", text.removeprefix("\ufeff")))
    return []


def is_left_out(known: Sequence[Pattern], path: Path, *, is_folder: bool) -> bool:
    """The last pattern that matches decides."""
    name = str(path)
    for folder, matches, only_folders, leaves_out in reversed(known):
        applies = name.startswith(folder) and (is_folder or not only_folders)
        if applies and matches(name[len(folder) :]):
            return leaves_out
    return False
