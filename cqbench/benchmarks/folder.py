"""Writes a benchmark's folder: self-contained, and whole or not at all."""

import ctypes
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from cqbench.core import drafts, ownership
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike
from cqbench.inputs.records import Record
from cqbench.languages.registry import DEFECTS
from cqbench.scoring.mappings import mapping_file
from cqbench.scoring.rulebook import OFFICIAL_RULES

_MANIFEST, _PURPOSE = "manifest.json", "benchmark"
_AT_FDCWD, _EXCHANGE = -100, 2  # of renameat2(2)


@contextmanager
def new_benchmark(
    output: PathLike, *, overwrite: bool, inputs: Iterable[PathLike | Location]
) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `output` if all goes well."""
    target = _checked(Location.of(output), overwrite, map(Location.of, inputs))
    Location.of(target.parent).clear_drafts()
    with drafts.locked(target.parent, partial(Path.mkdir, parents=True)) as holder:
        (draft := holder / "new").mkdir()  # recording its files takes a lock on it too
        yield draft
        # Check the output again, since it may have changed during a build of several hours.
        if _checked(Location.of(output), overwrite, ()).exists():
            for path in [draft, *draft.rglob("*")]:
                with suppress(FileNotFoundError):
                    shutil.copymode(target / path.relative_to(draft), path)
            if _exchange(draft, target):  # the old one goes with the draft, also after a kill
                return
            target.rename(holder / "old")
        draft.rename(target)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, which no kill can halve. False where the system cannot."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _EXCHANGE) == 0)


def finish(
    folder: Path, rules: Location, mappings: Location, fields: Record, *, official: bool = False
) -> None:
    """Copy in the rules and mappings, and write the manifest with every file's digest."""
    root = Location.of(folder)
    # Official tasks look for their rules where a checkout has them.
    suffix = "json" if rules.name.endswith(".json") else "yaml"
    rules_name = OFFICIAL_RULES if official else f"rules/semgrep.{suffix}"
    (root / rules_name).write_bytes(rules.read_bytes())
    for language in DEFECTS:
        table = mapping_file(mappings, language)
        (root / "mappings" / table.relative_to(mappings)).write_bytes(table.read_bytes())
    digests = {file.relative_to(root): file.sha256() for file in root.files()}
    manifest = {**fields, "rules": rules_name, "mappings": "mappings", "sha256": digests}
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    ownership.OwnedFolder(root, _PURPOSE).record(digests | {_MANIFEST: (root / _MANIFEST).sha256()})


def _checked(output: Location, overwrite: bool, inputs: Iterable[Location]) -> Path:
    if not output.is_local or (output.exists() and not output.is_folder()):
        raise InputError(f"{output} is not a local folder. Give --output a new one.")
    ownership.require_writable(output)
    for source in inputs:
        if source.is_within(output):
            raise InputError(f"{output} holds the input {source}. Choose another --output.")
    if Location.of(".").is_within(output):
        raise InputError(f"{output} is the working folder, or holds it. Give --output a new one.")
    owned = ownership.OwnedFolder(output, _PURPOSE)
    paths = (path for path in Path(output.path).rglob("*") if path.is_symlink() or path.is_file())
    held = {str(path.relative_to(output.path)) for path in paths} - {owned.record_file.name}
    owned.require_replaceable(sorted(held), "Move it, or choose another --output.")
    if held and not overwrite:
        raise InputError(f"{output} exists. Add --overwrite to replace it, or choose another name.")
    return Path(output.target.path)
