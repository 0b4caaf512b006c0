"""A store's `manifest.json`: what it holds, and how each model was scored."""

import json
from typing import Literal

from pydantic import BaseModel, ValidationError

from cqbench import __version__
from cqbench.errors import InputError
from cqbench.locations import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class Scoring(BaseModel, frozen=True):
    """Rates can be ranked together only if this is equal."""

    protocol: str
    rule_set: str | None  # a digest of rules, mappings and tool versions; null if not known


class ModelEntry(BaseModel):
    origin: Literal["scored", "imported"]
    scoring: Scoring
    languages: list[str]
    content_digest: str  # of the samples, however they were saved
    inputs: dict[str, str]  # each file's name and SHA-256
    rules_digest: str | None = None
    mappings_digest: str | None = None
    tools: dict[str, str] = {}
    cqbench_version: str = __version__
    folder: str = ""


class BenchmarkEntry(BaseModel):
    versions: list[str]
    tasks: int
    digest: str  # of the tasks and their references


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    benchmark: BenchmarkEntry
    ranked_scoring: Scoring
    models: dict[str, ModelEntry] = {}
    folder: str = ""  # of the tables that span all models


def read_manifest(store: Location) -> Manifest | None:
    file = store / MANIFEST
    if not file.exists():
        return None
    try:
        content = json.loads(file.read_bytes())
        if isinstance(content, dict) and content.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(
                f"{store} has format version {content['format_version']}, and this cqbench reads "
                "up "
                f"to {FORMAT_VERSION}. Upgrade cqbench."
            )
        return Manifest.model_validate(content)
    except (ValueError, TypeError, ValidationError):
        raise InputError(
            f"{file} is not a store's manifest. Give --store another folder."
        ) from None
