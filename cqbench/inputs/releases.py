"""A data set at a pinned commit. Each job describes its own, and `fetching` downloads it."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from cqbench.core.locations import Location

_BLOB_ID_LENGTH = 40


class Release(NamedTuple):
    name: str
    digests: Mapping[str, str]  # by the file's name in the fetched folder, and in a mirror
    urls: Mapping[str, str]
    local_source: str  # what `--source` may name besides a mirror


def has_digest(file: Location, expected: str) -> bool:
    if not file.exists() or file.is_folder():
        return False
    if len(expected) != _BLOB_ID_LENGTH:
        return file.sha256() == expected
    header = b"blob %d\0" % file.filesystem.get_file_info(file.path).size
    with file.open(decompress=False) as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha1(header)).hexdigest() == expected
