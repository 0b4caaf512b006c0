"""Files and folders behind `pyarrow.fs`, so that one code path serves a disk and S3."""

import hashlib
import io
import os
import posixpath
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote

from pyarrow import fs

from cqbench.core.errors import InputError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str
    shown: str  # as the user wrote it, for messages

    @staticmethod
    def of(given: "PathLike | Location") -> "Location":
        if isinstance(given, Location):
            return given
        text = os.fspath(given)
        if is_uri(text):
            return Location(*_open_uri(text), text)
        return Location(fs.LocalFileSystem(), str(Path(text).expanduser().resolve()), text)

    def __str__(self) -> str:
        return self.shown

    def __truediv__(self, name: str) -> "Location":
        path = str(PurePosixPath(self.path, name))
        if not self.is_local:
            path = posixpath.normpath(path)  # to S3, `..` is a name like any other
        return Location(self.filesystem, path, f"{self.shown.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return PurePosixPath(self.shown).name or PurePosixPath(self.path).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    @property
    def parents(self) -> "list[Location]":
        above = map(str, PurePosixPath(self.path).parents)
        return [Location(self.filesystem, path, path) for path in above if path != "."]

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def exists(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type == fs.FileType.Directory)

    def files(self) -> "list[Location]":
        """Every file below this folder, in order; none if there is no such folder."""
        selector = fs.FileSelector(self.path, recursive=True, allow_not_found=True)
        found = sorted(
            info.path for info in self.filesystem.get_file_info(selector) if info.is_file
        )
        return [self / str(PurePosixPath(path).relative_to(self.path)) for path in found]

    def relative_to(self, folder: "Location") -> str:
        return str(PurePosixPath(self.path).relative_to(folder.path))

    def require_file(self) -> None:
        if not self.exists():
            raise InputError(f"{self}: no such file. Check the path.")
        if self.is_folder():
            raise InputError(f"{self} is a folder. Name a file in it.")

    def require_no_file(self, flag: str) -> None:
        """For a folder that may not exist yet."""
        if self.exists() and not self.is_folder():
            raise InputError(f"{self} is a file. Give {flag} a folder.")

    def open(self, *, decompress: bool = True) -> io.BufferedReader:
        self.require_file()
        stream = self.filesystem.open_input_stream(self.path, "detect" if decompress else None)
        return io.BufferedReader(stream, buffer_size=1 << 20)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def read_text(self) -> str:
        try:
            return self.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self} is not UTF-8 text. Save it as UTF-8.") from None

    def sha256(self) -> str:
        with self.open(decompress=False) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        """Write a file that appears whole or not at all."""
        folder = self.parents[0]
        if self.is_local:
            self.filesystem.create_dir(folder.path)
        draft = folder / f".{secrets.token_hex(8)}.draft"
        try:
            compression = "gzip" if self.path.endswith(".gz") else None
            with self.filesystem.open_output_stream(draft.path, compression) as stream:
                yield stream
            self.filesystem.move(draft.path, self.path)
        except BaseException:
            draft.delete()
            raise

    def write_bytes(self, content: bytes) -> None:
        with self.create() as stream:
            stream.write(content)

    def touch(self) -> None:
        self.filesystem.open_output_stream(self.path).close()

    def copy_from(self, source: Path) -> None:
        with source.open("rb") as original, self.create() as copy:
            shutil.copyfileobj(original, copy, 1 << 20)

    def delete(self) -> None:
        if self.is_folder():
            self.filesystem.delete_dir(self.path)
        elif self.exists():
            with suppress(FileNotFoundError):  # someone else was quicker
                self.filesystem.delete_file(self.path)


def is_uri(text: str) -> bool:
    return "://" in text


def _open_uri(uri: str) -> tuple[fs.FileSystem, str]:
    """Not `FileSystem.from_uri`, which asks AWS about a bucket that may be somewhere else."""
    scheme, _, path = uri.partition("://")
    if scheme == "file" and path.startswith("/"):
        return fs.LocalFileSystem(), str(Path(unquote(path)).resolve())
    if scheme != "s3":
        raise InputError(f"Cannot open {scheme}:// here. Give a path, or s3://BUCKET/KEY.")
    if not re.fullmatch(r"[\w.-]+(/.*)?", path):
        # The URI is not repeated, since it may hold a key.
        raise InputError(
            "An S3 URI is s3://BUCKET/KEY. Credentials go in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, and another server in AWS_ENDPOINT_URL."
        )
    # Or else the AWS library asks the cloud metadata address for credentials and a region.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    return _s3(endpoint, region), posixpath.normpath(path)


@cache
def _s3(endpoint: str | None, region: str | None) -> fs.FileSystem:
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        allow_delayed_open=True,
        connect_timeout=5,
        request_timeout=30,  # by default, three silent seconds would end a run
    )


def output_file(given: PathLike, *, overwrite: bool, inputs: list[PathLike]) -> Location:
    """Check, before any work is done, that an output can be written and loses nothing."""
    output = Location.of(given)
    if output.is_folder():
        raise InputError(f"{output} is a folder. Give --output a file name.")
    if any(output.path == Location.of(source).path for source in inputs):
        raise InputError(f"{output} is also an input. Write the output somewhere else.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Add --overwrite to replace it, or choose another name.")
    require_writable(output)
    return output


def require_writable(target: Location) -> None:
    if not target.is_local:
        _require_bucket(target)
        return
    if target.exists() and not (target.is_folder() or Path(target.path).is_file()):
        raise InputError(f"{target} is a device or a pipe. Name an ordinary file.")
    nearest = target if target.is_folder() else next(filter(Location.exists, target.parents))
    if not nearest.is_folder() or not os.access(nearest.path, os.W_OK):
        raise InputError(f"Cannot write {target}: {nearest} is not a writable folder.")


def _require_bucket(target: Location) -> None:
    bucket = [target, *target.parents][-1]
    try:
        found = bucket.exists()
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error}\nCheck AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
            "AWS_REGION and AWS_ENDPOINT_URL. An instance's own role needs "
            "AWS_EC2_METADATA_DISABLED=false."
        ) from None
    if not found:
        raise InputError(f"Cannot write {target}: there is no bucket {bucket.path}. Create it.")
