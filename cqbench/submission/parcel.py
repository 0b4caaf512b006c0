"""Builds the parcel: one zip file with a command's arguments and the local files that it reads.

Paths in the arguments are rewritten to where the files will be on the cluster. `packing` fills the
parcel, `submit` uploads it in pieces, and `job` joins and unpacks them.
"""

import io
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from cqbench.core.locations import Location, is_uri
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import find_sources, split_name
from cqbench.store.transaction import Transaction
from cqbench.submission.job import ARGUMENTS, PIECE, STORE_FOLDER

UPLOADED = "uploaded"
PIECE_BYTES = 64 << 20  # Ray takes no request over 100 MB


class Parcel:
    """A file keeps its whole path below `uploaded/`, since folders can name a model."""

    def __init__(
        self, command: Sequence[str], inputs: Sequence[str], options: Mapping[str, Any]
    ) -> None:
        """`options` maps each flag to its value. A URI is not uploaded: the cluster opens it."""
        self.files: dict[str, Location] = {}
        self.options = dict(options)
        self._command = command
        self.store = None if is_uri(options["--store"]) else Location.of(options["--store"])
        if self.store:
            self.options["--store"] = STORE_FOLDER
        self._inputs = list(map(self.add_input, inputs))

    def write(self, target: BinaryIO, change: Transaction | None) -> None:
        """Write the zip file, with the store of `change`. Equal content gives equal bytes."""
        files = dict(self.files)
        if change:
            files |= {
                f"{STORE_FOLDER}/{name}": change.store / name for name in change.files_to_upload()
            }
        with ZipFile(target, "w") as archive:
            archive.writestr(ZipInfo(ARGUMENTS), json.dumps(self._arguments()))
            for name, file in files.items():
                entry = ZipInfo(name)
                entry.compress_type = ZIP_STORED if name.endswith(".parquet") else ZIP_DEFLATED
                with (
                    file.open(decompress=False) as source,
                    archive.open(entry, "w", force_zip64=True) as copy,
                ):
                    shutil.copyfileobj(source, copy)

    def _arguments(self) -> list[str]:
        words = []
        for flag, given in self.options.items():
            for value in given if isinstance(given, tuple) else [given]:
                if value is not None and value is not False:
                    words.append(flag if value is True else f"{flag}={value}")
        return [*self._command, *words, "--", *self._inputs]

    def add_input(self, argument: str) -> str:
        """Pack the files of a PATH or NAME=PATH argument. Returns the cluster's argument."""
        if is_uri(argument):
            return argument
        columns = Columns(
            task_id=self.options["--id-column"],
            code=self.options["--code-column"],
            reply=self.options["--reply-column"],
        )
        benchmark = self.options.get("--benchmark")
        others = [Location.of(benchmark)] if benchmark and not is_uri(benchmark) else []
        sources = find_sources([argument], columns, [*others, *filter(None, [self.store])])
        name, path = split_name(argument)
        uploaded = self.add(Location.of(path), [source.file for source in sources])
        return f"{name}={uploaded}" if name else uploaded

    def add(self, place: Location, files: Iterable[Location]) -> str:
        """Pack a file, or these files of a folder. Returns its name on the cluster."""
        if not place.is_folder():
            files = [place]
        for file in files:
            file.require_file()
            self.files[UPLOADED + file.path] = file
        return UPLOADED + place.path


def zipped(files: Mapping[str, bytes], compression: int = ZIP_DEFLATED) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name), data, compression)
    return content.getvalue()


def pieces(parcel: BinaryIO) -> Iterator[bytes]:
    """Cut the parcel into pieces that are small enough to upload.

    Each is zipped again as a Ray package, which Ray unpacks into a folder on the job's `sys.path`.
    """
    parcel.seek(0)
    for number in count():
        if not (piece := parcel.read(PIECE_BYTES)):
            return
        yield zipped({f"{PIECE}{number:05}": piece}, ZIP_STORED)
