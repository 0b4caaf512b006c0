"""Content digests, which decide what is the same and what may be reused."""

import hashlib
import json
from pathlib import Path


def digest(*values: object) -> str:
    """The SHA-256 of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def source_digest(folder: Path) -> str:
    """A digest of a folder's Python source, so that a change to it outdates cached results."""
    return digest([file.read_text(encoding="utf-8") for file in sorted(folder.rglob("*.py"))])


def code_key(language: str, code: str) -> str:
    """Names a piece of code: samples with one key are analyzed once."""
    return hashlib.sha256(f"{language}:{code}".encode()).hexdigest()[:32]
