"""A file or folder behind `pyarrow.fs`, so that all code that reads or writes serves a disk and S3.

Symbolic links are not resolved: a file's name, suffix and neighbours are those of the link.
"""

import hashlib
import io
import os
import posixpath
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from cqbench.core import drafts, s3
from cqbench.core.errors import InputError
from cqbench.core.scratch import Scratch

PathLike = str | os.PathLike[str]
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".lz4": "lz4", ".zst": "zstd"}
_FIRST_BYTES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "lz4": rb"\x04\x22\x4d\x18",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
# S3 has no locks. A draft is there only from the end of its upload until it has been copied.
_S3_DRAFT_SECONDS = 3600


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str
    shown: str  # as the user wrote it, for messages

    @staticmethod
    def of(given: "PathLike | Location") -> "Location":
        if isinstance(given, Location):
            return given
        text = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
        if not text or "\0" in text:  # an unset variable must not mean the working folder
            raise InputError(f"{given!r} is not a path.")
        if not is_uri(text):
            return Location(fs.LocalFileSystem(), _absolute(text), text)
        scheme, _, path = text.partition("://")
        if scheme == "file" and path.startswith("/"):
            return Location(fs.LocalFileSystem(), _absolute(unquote(path)), text)
        if scheme != "s3":
            raise InputError(f"Cannot open {scheme}:// here. Give a path, or s3://BUCKET/KEY.")
        key = s3.checked_path(path)
        return Location(s3.filesystem(), key, text)

    def __post_init__(self) -> None:
        if not self.path.isascii() and self.path.encode(errors="ignore").decode() != self.path:
            raise InputError(f"The name {os.fsencode(self.path)!r} is not UTF-8. Rename it.")

    def __str__(self) -> str:
        return self.shown

    def __truediv__(self, name: str) -> "Location":
        path = str(PurePosixPath(self.path, name))
        if not self.is_local:
            path = posixpath.normpath(path)  # S3 would take `..` for a folder's name
        return Location(self.filesystem, path, f"{self.shown.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def stem(self) -> str:
        return PurePosixPath(PurePosixPath(self.name).stem if self.compression else self.name).stem

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(PurePosixPath(self.path).suffix)

    @property
    def parents(self) -> "list[Location]":
        above = map(str, PurePosixPath(self.path).parents)
        return [Location(self.filesystem, path, path) for path in above if path != "."]

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @property
    def target(self) -> "Location":
        """Where the links in its path lead. Equal targets are one file."""
        path = os.path.realpath(self.path) if self.is_local else self.path
        return Location(self.filesystem, path, self.shown)

    def is_link(self) -> bool:
        return self.is_local and Path(self.path).is_symlink()

    def exists(self) -> bool:
        return bool(self._type() != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self._type() == fs.FileType.Directory)

    def is_within(self, place: "Location") -> bool:
        """Whether it is that place, or below it, however either is reached."""
        return PurePosixPath(self.target.path).is_relative_to(place.target.path)

    def files(self, skip: "Callable[[Location], bool]" = lambda _: False) -> "list[Location]":
        """Every file below this folder, in order, but for the files and folders to `skip`."""
        return sorted(self._walk(skip, ()), key=lambda file: file.path)

    def relative_to(self, folder: "Location") -> str:
        return str(PurePosixPath(self.path).relative_to(folder.path))

    def require_file(self) -> None:
        if not self.exists():
            fault = "the link leads nowhere" if self.is_link() else "no such file"
            raise InputError(f"{self}: {fault}. Check the path.")
        if self.is_folder():
            raise InputError(f"{self} is a folder. Name a file in it.")

    def require_no_file(self, flag: str) -> None:
        """For a folder that may not exist yet."""
        if self.exists() and not self.is_folder():
            raise InputError(f"{self} is a file. Give {flag} a folder.")

    def size(self) -> int:
        return int(self.filesystem.get_file_info(self._readable_path).size)

    def first_bytes(self) -> bytes:
        """They tell the format of a file whose name does not, such as a pipe."""
        with self.open_seekable() as stream:
            return bytes(stream.read(16))

    def stored_compression(self) -> str | None:
        start = self.first_bytes()
        found = (name for name, pattern in _FIRST_BYTES.items() if re.match(pattern, start))
        return next(found, self.compression)

    def open(self, *, decompress: bool = True) -> io.BufferedReader:
        compression = self.stored_compression() if decompress else None
        stream = self.filesystem.open_input_stream(self._readable_path, compression)
        return io.BufferedReader(stream, buffer_size=1 << 20)

    def open_seekable(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self._readable_path)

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
    def create(self, *, clear_drafts: bool = True) -> Iterator[BinaryIO]:
        """Write a file that appears whole or not at all, with the mode of any that it replaces.

        A link is replaced, and what it led to stays as it is: other links may lead there too.
        Clearing drafts lists the folder, so whoever writes many files does that once instead.
        """
        folder = self.parents[0]
        if clear_drafts:
            folder.clear_drafts()
        with folder._draft() as draft:
            with self.filesystem.open_output_stream(draft, self.compression) as stream:
                if self.is_local and self.exists():
                    shutil.copymode(self.path, draft)
                yield stream
            self.filesystem.move(draft, self.path)

    def clear_drafts(self) -> None:
        """Delete the drafts that killed runs left in this folder."""
        with suppress(OSError):  # one may be allowed to write in a folder, and not to list it
            for draft in (
                self / name for name, _ in self._entries() if drafts.NAME.fullmatch(name)
            ):
                if self.is_local:
                    drafts.delete_if_abandoned(Path(draft.path))
                    continue
                written = self.filesystem.get_file_info(draft.path).mtime
                if written and time.time() - written.timestamp() > _S3_DRAFT_SECONDS:
                    draft.delete()

    def write_bytes(self, content: bytes) -> None:
        with self.create() as stream:
            stream.write(content)

    def touch(self) -> None:
        self.filesystem.open_output_stream(self.path).close()

    def copy_from(self, source: "Path | Location") -> None:
        reading = source.open("rb") if isinstance(source, Path) else source.open(decompress=False)
        with reading as original, self.create() as copy:
            shutil.copyfileobj(original, copy, 1 << 20)

    def delete(self, *, up_to: "Location | None" = None) -> None:
        """Delete this file, and then each folder above it that is left empty, short of `up_to`."""
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path)
        for folder in self.parents[: self.relative_to(up_to).count("/")] if up_to else ():
            with suppress(OSError):  # the folder is not empty, or is gone already
                if self.is_local:
                    Path(folder.path).rmdir()
                elif not folder.files():
                    self.filesystem.delete_dir(folder.path)

    @contextmanager
    def _draft(self) -> Iterator[str]:
        if self.is_local:
            self.filesystem.create_dir(self.path)
            with drafts.locked(Path(self.path), Path.touch) as local:
                yield str(local)
            return
        draft = self / drafts.new_name()
        try:
            yield draft.path
        except BaseException:
            draft.delete()
            raise

    def _type(self) -> fs.FileType:
        if self.is_local:
            return self.filesystem.get_file_info(self.path).type
        return s3.file_type(self.filesystem, self.path)

    @property
    def _readable_path(self) -> str:
        self.require_file()
        if not self.is_local or Path(self.path).is_file():
            return self.path
        if not Path(self.path).is_fifo():
            raise InputError(f"{self} is a device. Name a file or a pipe.")
        return str(self._copy_of_pipe.path / "content")

    @cached_property
    def _copy_of_pipe(self) -> Scratch:
        """A pipe can be read only once, and an input is read for its size, rows and digest."""
        scratch = Scratch()
        Location.of(scratch.path / "content").copy_from(Path(self.path))
        return scratch

    def _walk(
        self, skip: "Callable[[Location], bool]", entered: tuple[str, ...]
    ) -> "Iterator[Location]":
        if (real := self.target.path) in entered:  # a link has led back to a folder above
            return
        for name, is_folder in self._entries():
            if not skip(entry := self / name):
                yield from entry._walk(skip, (*entered, real)) if is_folder else [entry]

    def _entries(self) -> list[tuple[str, bool]]:
        """Each name in this folder, and whether it is a folder. A broken link counts as a file."""
        if self.is_local:
            found = os.scandir(self.path) if self.is_folder() else ()
            return [(entry.name, entry.is_dir()) for entry in found]
        listing = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [(info.base_name, not info.is_file) for info in listing]


def is_uri(text: str) -> bool:
    return "://" in text


def _absolute(text: str) -> str:
    """Links are resolved only ahead of a `..`, whose meaning depends on them."""
    parts = Path(os.path.expanduser(text)).absolute().parts  # noqa: PTH111 (Path's can raise)
    end = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=1)
    return str(Path(os.path.realpath(Path(*parts[:end])), *parts[end:]))
