"""The folders and columns of the public data set "DS-1000 test-suite rollouts"."""

from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.ownership import OUTPUT_DIR_REMEDY, OwnedFolder, output_file
from cqbench.inputs.models import ModelName
from cqbench.inputs.sources import Source
from cqbench.suites.problems import DS1000
from cqbench.suites.rows import ROLE

_TEXT, _NUMBER, _FLAG = pa.large_string(), pa.int64(), pa.bool_()
ROLLOUTS, VERDICTS = f"rollouts/domain={DS1000}/role={ROLE}", f"faithfulness/domain={DS1000}"
_LONGEST_NAME_BYTES = 255
_PROBLEM = {"dataset": _TEXT, "instance_id": _NUMBER, "library": _TEXT, "perturbation_type": _TEXT}

ROLLOUT_COLUMNS = pa.schema(
    {
        **_PROBLEM,
        "sample": _NUMBER,
        "model": _TEXT,
        "thinking_mode": _TEXT,
        "temp": _TEXT,
        "role": _TEXT,
        "raw_text": _TEXT,
        "extracted_code": _TEXT,
        "parse_ok": _FLAG,
        "n_tests": _NUMBER,
        "finish_reason": _TEXT,
        "n_total_tokens": _NUMBER,
        "sampling_params": _TEXT,
        "parse_error": _TEXT,  # added by cqbench; the public data set lacks it
    }
)
VERDICT_COLUMNS = pa.schema(
    {
        **_PROBLEM,
        "sample": _NUMBER,
        "model": _TEXT,
        "temp": _TEXT,
        "test_idx": _NUMBER,
        "ref_pass": _FLAG,
        "error": _TEXT,
    }
)


class DataSetFolder:
    """The `ROLLOUTS` or the `VERDICTS` below a root folder, a file for each model."""

    def __init__(self, root: Location, part: str) -> None:
        self.owned = OwnedFolder(root, part.partition("/")[0])
        self._part = part

    def file(self, author: ModelName) -> Location:
        return self.owned.folder / self._name(author)

    def check(
        self, authors: Iterable[ModelName], inputs: list[Location], *, overwrite: bool
    ) -> None:
        for author in authors:
            output_file(self.file(author), overwrite=overwrite, inputs=inputs, takes_parquet=True)
            self.owned.require_replaceable([self._name(author)], OUTPUT_DIR_REMEDY)

    def write(self, author: ModelName, content: Path) -> None:
        self.owned.write({self._name(author): content}, OUTPUT_DIR_REMEDY)

    def remove_all_but(self, models: Collection[str]) -> None:
        """Delete the files of other models, unless the user has changed them."""
        if others := [name for name in self.owned.names() if self._model(name) not in models]:
            self.owned.remove(others)

    def _model(self, name: str) -> str:
        cell = name.removeprefix(f"{self._part}/model=").rpartition("/")[0]
        return unquote(cell)

    def _name(self, author: ModelName) -> str:
        return f"{self._part}/{_cell(author)}"


def holds_verdicts(source: Source) -> bool:
    folders = PurePosixPath(source.file.path).parent.parts
    return bool(source.cell) and folders[-len(source.cell) - 1] == "faithfulness"


def author_columns(author: ModelName) -> dict[str, str | None]:
    return {"model": author.tag, "temp": dict(author.settings).get("temp")}


def _cell(author: ModelName) -> str:
    pairs = [("model", author.tag), *author.settings]
    folders = [f"{_escaped(key)}={_escaped(value)}" for key, value in pairs]
    if max(len(folder.encode()) for folder in folders) > _LONGEST_NAME_BYTES:
        raise InputError(
            f"{quoted(str(author))} is too long for a folder. Shorten it with NAME=PATH."
        )
    return "/".join([*folders, "data.parquet"])


def _escaped(text: str) -> str:
    return "".join(
        quote(character, safe="") if character.isascii() else character for character in text
    )
