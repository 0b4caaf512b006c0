"""Writes a benchmark's folder: self-contained, and whole or not at all."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cqbench.analyzers.protocols import LANGUAGES
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike, require_writable
from cqbench.inputs.records import Record
from cqbench.scoring.mappings import mapping_file
from cqbench.scoring.rulebook import OFFICIAL_RULES

_FILES = {"tasks.jsonl", "references.jsonl", "manifest.json", "dropped.jsonl"}
_FOLDERS = {"baselines", "results", "rules", "mappings", "cqbench"}


@contextmanager
def new_benchmark(
    output: PathLike, *, overwrite: bool, inputs: Iterable[PathLike | Location]
) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `output` if all goes well."""
    target = _checked(Location.of(output), overwrite, map(Location.of, inputs))
    draft, old = (target.with_name(f".{secrets.token_hex(8)}.{kind}") for kind in ("draft", "old"))
    draft.mkdir(parents=True)
    try:
        yield draft
        if _checked(Location.of(output), overwrite, ()).exists():  # a build takes hours
            target.rename(old)
        draft.rename(target)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def finish(
    folder: Path, rules: Location, mappings: Location, fields: Record, *, official: bool = False
) -> None:
    """Copy in the rules and mappings, and write the manifest with every file's digest."""
    root = Location.of(folder)
    # Official tasks look for their rules where a checkout has them.
    suffix = "json" if rules.name.endswith(".json") else "yaml"
    rules_name = OFFICIAL_RULES if official else f"rules/semgrep.{suffix}"
    (root / rules_name).write_bytes(rules.read_bytes())
    for language in LANGUAGES:
        table = mapping_file(mappings, language)
        (root / "mappings" / table.relative_to(mappings)).write_bytes(table.read_bytes())
    digests = {file.relative_to(root): file.sha256() for file in root.files()}
    manifest = {**fields, "rules": rules_name, "mappings": "mappings", "sha256": digests}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


def _checked(output: Location, overwrite: bool, inputs: Iterable[Location]) -> Path:
    if not output.is_local or (output.exists() and not output.is_folder()):
        raise InputError(f"{output} is not a local folder. Give --output a new one.")
    require_writable(output)
    target = Path(output.path)
    for source in inputs:
        if Path(source.path).is_relative_to(target):
            raise InputError(f"{output} holds the input {source}. Choose another --output.")
    held = {entry.name for entry in target.glob("*")}
    if others := sorted(held - (_FILES | _FOLDERS if "tasks.jsonl" in held else set())):
        raise InputError(
            f"{output} holds {others[0]}, which is no part of a benchmark. Choose another --output."
        )
    if held and not overwrite:
        raise InputError(f"{output} exists. Add --overwrite to replace it, or choose another name.")
    return target
