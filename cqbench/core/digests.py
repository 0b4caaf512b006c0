"""Content digests, which decide what is the same and what may be reused."""

import hashlib
import json
from functools import cache

from cqbench.core.paths import PACKAGE


def digest(*values: object) -> str:
    """The SHA-256 of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


@cache
def source_digest(*parts: str) -> str:
    """A digest of these files and folders of the package, so that an edit outdates the cache."""
    paths = [PACKAGE / part for part in parts]
    files = [file for path in paths for file in sorted(path.rglob("*.py")) or [path]]
    return digest([file.read_text(encoding="utf-8") for file in files])


def code_key(language: str, code: str) -> str:
    """Names a piece of code: samples with one key are analyzed once."""
    return hashlib.sha256(f"{language}:{code}".encode()).hexdigest()[:32]
