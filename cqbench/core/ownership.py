"""The rule that cqbench changes only what it wrote, for every command that writes files.

In a folder, cqbench replaces or deletes only the files in its own record of that folder
(`OwnedFolder`). The one exception is a file that the user names as the output, with --overwrite
(`output_file`), and that may be neither an input nor a part of a store.
"""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cqbench.core import s3
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike

STORE = "store"
MANIFEST, VIEWS = "manifest.json", "views.sql"  # at the top of every store
# Recorded in place of a digest for a file with a random name, which can only be cqbench's.
ANY_CONTENT = "*"
# A folder's record: for each file name, the SHA-256 of what cqbench wrote. While a file is being
# replaced it has both the old and the new digest, so that a kill leaves it recognizable.
Digests = dict[str, list[str]]
OUTPUT_DIR_REMEDY = "Move it, or give --output-dir another folder."

_DIGESTS = TypeAdapter(Digests)
_PART_OF_A_STORE = re.compile(rf"(.*)/(?:{MANIFEST}|{VIEWS}|\.cqbench.*|data/[0-9a-f]{{16}}/[^/]+)")


class OwnedFolder:
    """A folder with a hidden JSON record of the files that cqbench wrote there."""

    def __init__(self, folder: Location, purpose: str) -> None:
        """Each `purpose`, such as a report or a store, has a record of its own in the folder."""
        self.folder = folder
        self.purpose = purpose
        self.record_file = folder / f".cqbench-{purpose}.json"

    def names(self) -> set[str]:
        return set(self._read())

    def require_replaceable(self, names: Iterable[str], remedy: str) -> None:
        """Refuse, before any work is done, if a file of the user's has one of these names."""
        record = self._read()
        for name in names:
            file = self.folder / name
            if (file.exists() or file.is_link()) and not _is_unchanged(file, record.get(name, [])):
                if name in record:
                    raise InputError(f"{file} has been changed since cqbench wrote it. {remedy}")
                raise InputError(f"{file} is not a file that cqbench wrote. {remedy}")
            require_writable(file)

    def record(self, digests: Mapping[str, str]) -> None:
        """Call before the files are written, so that a kill leaves none unrecorded."""
        with self._updating() as record:
            record |= {name: [digest] for name, digest in digests.items()}

    def write(self, files: Mapping[str, bytes | Path], remedy: str) -> None:
        """Write and record files. If the user edits one, it is no longer replaced or deleted."""
        digests = {name: [_sha256(content)] for name, content in files.items()}
        with self._updating() as record:
            self.require_replaceable(files, remedy)
            self._save(record | {name: record.get(name, []) + digests[name] for name in files})
            for name, content in files.items():
                file = self.folder / name
                if isinstance(content, Path):
                    file.copy_from(content)
                else:
                    file.write_bytes(content)
            record |= digests

    def remove(self, names: Iterable[str]) -> None:
        """Drop these files from the record, and delete those that the user has not changed."""
        with self._updating() as record:
            for name in record.keys() & names:
                file, digests = self.folder / name, record.pop(name)
                if not (
                    file.exists() or file.is_link()
                ):  # a run was killed while it wrote the file
                    file.parents[0].clear_drafts()
                elif not _is_unchanged(file, digests):
                    continue
                file.delete(up_to=self.folder)

    @contextmanager
    def _updating(self) -> Iterator[Digests]:
        with ExitStack() as locked:
            if self.folder.is_local:
                Path(self.folder.path).mkdir(parents=True, exist_ok=True)
                locked.enter_context(folder_lock(self.folder, fcntl.LOCK_EX))
            before = self._read()
            yield (record := dict(before))
            if record != before or not self.record_file.exists():
                self._save(record)

    def _read(self) -> Digests:
        if not self.record_file.exists():
            return {}
        try:
            record = _DIGESTS.validate_json(self.record_file.read_bytes())
        except ValidationError:
            raise InputError(f"{self.record_file} is damaged. Delete it.") from None
        # A folder can come from anyone, so its record must not reach outside it.
        return {
            name: digests
            for name, digests in record.items()
            if not name.startswith("/") and ".." not in name.split("/")
        }

    def _save(self, record: Digests) -> None:
        self.record_file.write_bytes(json.dumps(record, indent=1, sort_keys=True).encode())


def owned_folders(folder: Location) -> list[OwnedFolder]:
    """An `OwnedFolder` for each purpose that has a record in a local folder."""
    records = sorted(Path(folder.path).glob(".cqbench-*.json"))
    return [OwnedFolder(folder, record.stem.removeprefix(".cqbench-")) for record in records]


def _is_unchanged(file: Location, digests: list[str]) -> bool:
    if not digests or file.is_link() or file.is_folder() or not file.exists():
        return False
    return ANY_CONTENT in digests or file.sha256() in digests


@contextmanager
def folder_lock(folder: Location, operation: int) -> Iterator[None]:
    """Hold a `flock` on a local folder. It needs no file, and ends with the process."""
    descriptor = os.open(folder.path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)


def output_file(
    given: PathLike | Location,
    *,
    overwrite: bool,
    inputs: Iterable[PathLike | Location],
    takes_parquet: bool = False,
) -> Location:
    """Check, before any work is done, that a named output can be written and loses nothing.

    An input that is a folder stands for every file in it.
    """
    output = Location.of(given)
    if output.is_folder():
        raise InputError(f"{output} is a folder. Give --output a file name.")
    if output.name.endswith(".parquet") and not takes_parquet:
        raise InputError(f"{output} would not be a Parquet file. Give --output another suffix.")
    require_writable(output)
    if output.exists():
        require_no_input(output, inputs)
        _require_no_part_of_a_store(output.target)
        if not overwrite:
            raise InputError(
                f"{output} exists. Add --overwrite to replace it, or choose another name."
            )
    return output


def require_no_input(output: Location, inputs: Iterable[PathLike | Location]) -> None:
    for place in map(Location.of, inputs):
        if any(map(output.is_within, [place, *place.files()])):
            raise InputError(f"{output} is also an input. Write the output somewhere else.")


def is_writable(target: Location) -> bool:
    """Whether this local file or folder can be created, or written in."""
    nearest = target if target.is_folder() else next(filter(Location.exists, target.parents))
    return nearest.is_folder() and os.access(nearest.path, os.W_OK)


def require_writable(target: Location) -> None:
    if not target.is_local:
        _require_bucket(target)
    elif target.exists() and not (target.is_folder() or Path(target.path).is_file()):
        raise InputError(f"{target} is a device or a pipe. Name an ordinary file.")
    elif not is_writable(target):
        raise InputError(f"Cannot write {target}: it is not in a writable folder.")


def _require_bucket(target: Location) -> None:
    bucket = [target, *target.parents][-1]
    try:
        try:
            found = bucket.exists()
        except OSError as error:
            if not s3.is_denied(error):
                raise
            found = True  # the credentials may allow only a prefix within the bucket
        target.exists()
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error}\nCheck AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
            "AWS_REGION and AWS_ENDPOINT_URL. An instance's own role needs "
            "AWS_EC2_METADATA_DISABLED=false."
        ) from None
    if not found:
        raise InputError(f"Cannot write {target}: there is no bucket {bucket.path}. Create it.")


def is_store(folder: Location) -> bool:
    """Whether a folder is a store, even one that has had no commit yet.

    A store of an earlier format has no record, so it is recognized by its views and manifest.
    """
    has_record = OwnedFolder(folder, STORE).record_file.exists()
    return has_record or ((folder / VIEWS).exists() and (folder / MANIFEST).exists())


def _require_no_part_of_a_store(file: Location) -> None:
    found = _PART_OF_A_STORE.fullmatch(file.path)
    if found and is_store(Location(file.filesystem, found[1] or "/", found[1])):
        raise InputError(f"{file} is a part of a store. Write the output somewhere else.")


def _sha256(content: bytes | Path) -> str:
    if isinstance(content, Path):
        return Location.of(content).sha256()
    return hashlib.sha256(content).hexdigest()
