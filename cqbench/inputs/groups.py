"""The rows of one run with one `model` and one set of settings, as the sample reader numbers them.

`models.py` then decides which groups make up a model.
"""

import json
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from cqbench.inputs.answers import Answer
from cqbench.inputs.records import Record, well_formed
from cqbench.inputs.sources import Source

Settings = tuple[tuple[str, str], ...]

_SAMPLING = ("temp", "temperature", "top_p", "top_k")
# Rows that differ in one of these columns come from different runs.
SETTINGS = (*_SAMPLING, "thinking_mode", "reasoning_effort", "model_name", "checkpoint", "step")
# Equal answers are two samples if their rows differ in one of these.
RUN_COLUMNS = ("seed", "run", "run_id", "request_id", "created", "created_at", "timestamp")
_NESTED = "sampling_params"
_READ = frozenset([*SETTINGS, _NESTED])


class Origin(NamedTuple):
    """Where a sample was read, by which `sweep --append` knows it again."""

    file: str = ""  # its path
    numbered: bool = False  # whether its row gave its number
    run_mark: str = ""  # the values of its row's `RUN_COLUMNS`


_NOWHERE = Origin()


class Failure(NamedTuple):
    """A request that failed. It becomes a sample only if no row answers that request."""

    task: Hashable
    number: int | None  # None if nothing says which of its task's samples it is
    answer: Answer
    origin: Origin


@dataclass(eq=False)
class Group:
    folder_settings: Settings  # from key=value folders, such as `temp=0.6/`
    row_model: str | None  # the value of the rows' `model` column
    row_settings: Settings
    sources: list[Source] = field(default_factory=list)
    formats: set[str] = field(default_factory=set)
    is_batch: bool = False
    served_by: set[str] = field(default_factory=set)  # the models that a batch's results name
    counts: Counter[Hashable] = field(default_factory=Counter)  # of samples, by task
    samples: set[int] = field(default_factory=set)  # each as one integer, to save memory
    failures: dict[int, Failure] = field(default_factory=dict)  # by the same integers
    answers: int = 0  # the samples with some text
    origin: Origin = _NOWHERE  # of the sample that the reader gave last

    @property
    def source(self) -> Source:
        """The first of its files. All have the same name and folders, but for a shard's number."""
        return self.sources[0]

    @property
    def is_named_by_file(self) -> bool:
        return not (self.source.given_name or self.source.cell or self.row_model)


def settings_in(record: Record) -> Settings:
    if record.keys().isdisjoint(_READ):
        return ()
    nested = record.get(_NESTED)
    nested = _parsed(nested) if isinstance(nested, str) else nested
    inner = nested if isinstance(nested, dict) and "temp" not in record else {}
    values = (
        (key, record.get(key, inner.get(key) if key in _SAMPLING else None)) for key in SETTINGS
    )
    return tuple((key, _as_text(key, value)) for key, value in values if value is not None)


def run_mark_in(record: Record) -> str:
    if record.keys().isdisjoint(RUN_COLUMNS):
        return ""
    given = (key for key in RUN_COLUMNS if record.get(key) not in (None, ""))
    return " ".join(f"{key}={_as_text(key, record[key])}" for key in given)


@lru_cache(maxsize=64)
def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _as_text(key: str, value: object) -> str:
    """A temperature may be written as 1, as 1.0, or as a float32's 0.6000000238."""
    if isinstance(value, int | float) and key in _SAMPLING[:3] and abs(value) < 1e6:
        return str(round(float(value), 6))
    return well_formed(str(value)).removesuffix(".0" if isinstance(value, float) else "")
