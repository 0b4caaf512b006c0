"""Reads `[tool.cqbench]`, which gives `cqbench scan` a project's defaults."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cqbench.core.errors import InputError


class _Table(BaseModel, extra="forbid", strict=True):
    rules: str | None = None
    mappings: str | None = None
    exclude: list[str] = []


class Settings(_Table):
    folder: Path  # which the table's paths and patterns are relative to

    def path(self, given: str | None) -> Path | None:
        return self.folder / given if given else None


def read_settings(start: Path) -> Settings:
    """From the nearest `pyproject.toml` that has the table, in this folder or above it."""
    for folder in (start, *start.parents):
        if not (file := folder / "pyproject.toml").is_file():
            continue
        try:
            match tomllib.loads(file.read_text("utf-8-sig")):
                case {"tool": {"cqbench": table}}:
                    return Settings(folder=folder, **_Table.model_validate(table).model_dump())
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, ["tool.cqbench", *first["loc"]]))
            raise InputError(
                f"{file}, `{key}`: {first['msg']}. The table takes the paths `rules` and "
                "`mappings`, and a list of patterns, `exclude`."
            ) from None
        except ValueError as error:
            raise InputError(f"{file} is not TOML: {error}") from None
    return Settings(folder=start)
