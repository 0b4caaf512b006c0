"""Gathers the local files that a sweep reads, and renames them in its arguments."""

import io
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from cqbench.errors import InputError
from cqbench.inputs.benchmark import Benchmark
from cqbench.inputs.rulebook import TABLES, WORKBOOKS
from cqbench.inputs.sources import find_sources
from cqbench.locations import Location, is_uri
from cqbench.store import writer
from cqbench.submission.job import ARGUMENTS, PIECE, STORE

UPLOADED = "uploaded"
PIECE_BYTES = 64 << 20  # Ray takes no request over 100 MB


class Parcel:
    """A file keeps its whole path below `uploaded/`, since folders can name a model."""

    def __init__(self, predictions: Sequence[str], options: Mapping[str, Any]) -> None:
        """`options` are those of `cqbench sweep`, by flag. A URI is the cluster's to open."""
        self._files: dict[str, Location] = {}
        self._options = dict(options)
        self._predictions = [
            each if is_uri(each) else self._add_model(each) for each in predictions
        ]
        benchmark = None if is_uri(options["--benchmark"]) else self._add_benchmark()
        self._add_rulebook()
        self.store = None if is_uri(options["--store"]) else Location.of(options["--store"])
        if self.store:
            writer.check_store(self.store, benchmark)
            self._options["--store"] = STORE

    def write(self, target: BinaryIO) -> None:
        """As a zip file, the same for the same content. Call while `writing` to the store."""
        files = dict(self._files)
        if store := self.store:
            files |= {f"{STORE}/{file.relative_to(store)}": file for file in store.files()}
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
        for flag, given in self._options.items():
            for value in given if isinstance(given, tuple) else [given]:
                if value is not None and value is not False:
                    words.append(flag if value is True else f"{flag}={value}")
        return [*words, "--", *self._predictions]

    def _add_model(self, argument: str) -> str:
        sources = find_sources([argument])
        name, equals, path = (
            argument.partition("=") if sources[0].given_name else ("", "", argument)
        )
        return name + equals + self._add(Location.of(path), [source.file for source in sources])

    def _add_benchmark(self) -> Benchmark:
        options = self._options
        benchmark = Benchmark.find(options["--benchmark"])
        files = [benchmark.tasks_file, benchmark.references_file]
        for part in ("results", "baselines") if options["--rescore-baselines"] else ("results",):
            files += benchmark.files_in(part).values()
        options["--benchmark"] = self._add(benchmark.folder, files)
        if not options["--structural-only"]:
            found = benchmark.rulebook_files(options["--rules"], options["--mappings"])
            for flag, place in zip(("--rules", "--mappings"), found, strict=True):
                options[flag] = options[flag] or place.path
        return benchmark

    def _add_rulebook(self) -> None:
        rules, mappings = self._options["--rules"], self._options["--mappings"]
        if rules and not is_uri(rules):
            self._options["--rules"] = self._add(Location.of(rules), [Location.of(rules)])
        if mappings and not is_uri(mappings):
            folder = Location.of(mappings)
            if not folder.is_folder():
                raise InputError(f"{folder} is not a folder. Check --mappings.")
            tables = (folder / name for name in [*TABLES.values(), *WORKBOOKS.values()])
            self._options["--mappings"] = self._add(folder, filter(Location.exists, tables))

    def _add(self, place: Location, files: Iterable[Location]) -> str:
        """Pack a file, or these files of a folder. Returns its name on the cluster."""
        if not place.is_folder():
            place.require_file()
            name = UPLOADED + (place.parents[0] / place.name).path  # a link keeps its own name
            self._files[name] = place
            return name
        for file in files:
            file.require_file()
            self._files[UPLOADED + file.path] = file
        return UPLOADED + place.path


def zipped(files: Mapping[str, bytes], compression: int = ZIP_DEFLATED) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name), data, compression)
    return content.getvalue()


def pieces(parcel: BinaryIO) -> Iterator[bytes]:
    """The parcel in packages small enough for Ray, which unzips each onto the job's path."""
    parcel.seek(0)
    for number in count():
        if not (piece := parcel.read(PIECE_BYTES)):
            return
        yield zipped({f"{PIECE}{number:05}": piece}, ZIP_STORED)
