"""`cqbench cache`: what `CQBENCH_HOME` holds, and the removal of what can be made again.

Only what has the name and the place that cqbench gives it is deleted, and no link is followed below
the top. A running job does not mind: it computes again any result whose file has gone, the folders
that it writes to stay, and it holds a lock on each environment that it uses.
"""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cqbench.core import drafts
from cqbench.core.locations import Location
from cqbench.core.paths import home
from cqbench.core.terminal import tell
from cqbench.engine.cache import FILE_NAME
from cqbench.toolchain.use import FINISHED, unused

_DAY = 86_400
_DIGEST = "[0-9a-f]{20}"
_ENVIRONMENT = r".+-[0-9a-f]{10}"
_INDEX_FILE = r"[0-9a-f]{8}\.(json|info\.json|shards-cache-v1)"
_PARTS = {
    "cache": "facts about code, and tests' verdicts",
    "routes": "which Semgrep rules need which words",
    "unfinished": "checkpoints of `evaluate`",
    "benchmarks": "fetched benchmarks",
}


class Part(NamedTuple):
    path: str  # below the home
    bytes: int
    holds: str


class Removed(NamedTuple):
    number: int = 0  # of files, or of environments
    bytes: int = 0


def parts(pinned: Collection[Path]) -> list[Part]:
    """A file that several parts share as hard links counts for the first, so the sizes add up."""
    seen: set[tuple[int, int]] = set()
    found = [Part(name, _size(home() / name, seen), holds) for name, holds in _PARTS.items()]
    for prefix in _environments():
        with unused(prefix / FINISHED) as is_free:
            state = "tools" if prefix in pinned else "tools that this cqbench does not pin"
        state += ", in use" * (not is_free) + ", incomplete" * (not (prefix / FINISHED).exists())
        found.append(Part(f"tools/{prefix.name}", _size(prefix, seen), state))
    downloads = _size(home() / "downloads", seen)
    return [*found, Part("downloads", downloads, "packages, beyond what the tools share")]


def remove_results(days: float) -> Removed:
    """Those unused for so long. A checkpoint of the last day may be a running job's, and stays."""
    ages = {
        ("cache", _DIGEST, FILE_NAME.pattern): days,
        ("routes", r"[0-9a-f]{32}\.json"): days,
        ("unfinished", _DIGEST, _DIGEST, FILE_NAME.pattern): max(days, 1),
    }
    sizes = []
    for (top, *folders, name), age in ages.items():
        for folder in _matching(home() / top, folders):
            Location.of(folder).clear_drafts()
            sizes += _delete_files(_matching(folder, [name]), time.time() - age * _DAY)
    return Removed(len(sizes), sum(sizes))


def remove_tools(kept: Collection[Path]) -> Removed:
    """The environments that are not `kept` or in use, and the downloads that no other needs."""
    tools, downloads = home() / "tools", home() / "downloads"
    if not tools.is_dir():
        return Removed()
    with unused(tools) as is_quiet:
        if not is_quiet:
            tell("Tools are being installed or removed, so all of them stay.")
            return Removed()
        environments = _set_environments_aside(kept)
        packages = [_set_aside(package) for package in _unneeded_packages(downloads / "packages")]
        index = _matching(downloads / "index", [_INDEX_FILE])
        sizes = [] if kept else _delete_files(index, time.time())
    seen: set[tuple[int, int]] = set()
    for staying in _environments() if environments or packages else ():
        _size(staying, seen)  # what they share with the others is not freed
    sizes += [_size(folder, seen) for folder in environments + packages]
    for folder in (tools, downloads / "packages"):
        Location.of(folder).clear_drafts()
    return Removed(len(environments), sum(sizes))


def _set_environments_aside(kept: Collection[Path]) -> list[Path]:
    gone = []
    for prefix in (prefix for prefix in _environments() if prefix not in kept):
        with unused(prefix / FINISHED) as is_free:
            if is_free:
                gone.append(_set_aside(prefix))
            else:
                tell(f"{prefix.name} is in use, and stays.")
    return gone


def _unneeded_packages(folder: Path) -> list[Path]:
    needed = {file.stem for prefix in _environments() for file in prefix.glob("conda-meta/*.json")}
    return [
        package
        for package in _matching(folder, [r"[^.].*"])
        if package.name not in needed and _has_lock(package) and (package / "info").is_dir()
    ]


def _environments() -> list[Path]:
    found = _matching(home() / "tools", [_ENVIRONMENT])
    return [prefix for prefix in found if prefix.is_dir() and _has_lock(prefix)]


def _has_lock(folder: Path) -> bool:
    """Both installers leave a lock file beside each folder that they make."""
    return Path(f"{folder}.lock").exists()


def _set_aside(folder: Path) -> Path:
    """In one step, so that a kill leaves no half of it in place. It is then an abandoned draft."""
    return folder.rename(folder.with_name(drafts.new_name()))


def _matching(folder: Path, names: list[str]) -> Iterator[Path]:
    """What lies below a folder, with a name that fits each pattern in turn."""
    if not names:
        yield folder
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in sorted(folder.iterdir()):
            if re.fullmatch(names[0], entry.name) and not entry.is_symlink():
                yield from _matching(entry, names[1:])


def _delete_files(files: Iterable[Path], used_before: float) -> list[int]:
    """Returns the sizes of those that it deleted."""
    sizes = []
    for file in files:
        with suppress(FileNotFoundError):  # another run was first
            if (status := file.stat()).st_mtime <= used_before and file.is_file():
                file.unlink()
                sizes.append(status.st_size)
    return sizes


def _size(folder: Path, seen: set[tuple[int, int]]) -> int:
    """Of the files that are not in `seen`, which gains them."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = Path(parent, name).lstat()
                size += status.st_size * ((status.st_dev, status.st_ino) not in seen)
                seen.add((status.st_dev, status.st_ino))
    return size
