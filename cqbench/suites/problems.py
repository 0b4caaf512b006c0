"""DS-1000's problems, or others in their format, and the data sets that they load."""

import os
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from symtable import symtable
from typing import Annotated, Self

import pyarrow as pa
from pydantic import AfterValidator, AliasPath, BaseModel, Field, TypeAdapter

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location, PathLike
from cqbench.core.paths import STARTER, fetched
from cqbench.inputs.records import read_records, well_formed
from cqbench.store.catalog import schema
from cqbench.suites.frames import Frame, FrameError, read_frame

DS1000, PROBLEMS_FILE, SEABORN_FOLDER = "ds1000", "ds1000.jsonl.gz", "seaborn-data"
EXAMPLE = STARTER / "suites"
_LOADS_DATA = re.compile(r"""load_dataset\(\s*["'](\w+)["']""")
_FORMAT = (
    "Each problem needs `code_context`, `reference_code`, and `metadata` with `problem_id`, "
    "`library` and `perturbation_type`."
)

Text = Annotated[str, AfterValidator(well_formed)]


def data_sets_in(*texts: str) -> set[str]:
    """The files that this code would have seaborn download."""
    return {f"{name}.csv" for text in texts for name in _LOADS_DATA.findall(text)}


class Problem(BaseModel, frozen=True):
    instance_id: int = Field(validation_alias=AliasPath("metadata", "problem_id"), ge=0, lt=2**31)
    library: Text = Field(validation_alias=AliasPath("metadata", "library"))
    perturbation_type: Text = Field(validation_alias=AliasPath("metadata", "perturbation_type"))
    code_context: Text
    reference_code: Text
    prompt: Text | None = Field(None, exclude=True)  # not in the digest: it changes no verdict

    @property
    def plots(self) -> bool:
        return self.library.strip().lower() == "matplotlib"

    @cached_property
    def data_sets(self) -> set[str]:
        return data_sets_in(self.code_context)

    @cached_property
    def official_program(self) -> str:
        """The `code_context`. Were it broken, every solution would seem to be wrong."""
        try:
            with warnings.catch_warnings(action="ignore"):
                if "test_execution" in symtable(self.code_context, "", "exec").get_identifiers():
                    return self.code_context
            fault = "defines no `test_execution`"
        except (SyntaxError, ValueError) as error:
            fault = f"does not parse: {error}"
        raise InputError(f"The `code_context` of problem {self.instance_id} {fault}.")

    @cached_property
    def frame(self) -> Frame:
        try:
            return read_frame(self.code_context, self.reference_code, plots=self.plots)
        except FrameError as error:
            raise InputError(
                f"Problem {self.instance_id} cannot take a test: {error}. "
                "See docs/guides/suites.md."
            ) from None


_PROBLEM = TypeAdapter(Problem)


@dataclass(frozen=True)
class Problems:
    file: Location
    by_id: dict[int, Problem]

    @classmethod
    def find(cls, given: PathLike) -> Self:
        """A file, `ds1000` or `example`."""
        named = {DS1000: fetched(DS1000) / PROBLEMS_FILE, "example": EXAMPLE / "problems.jsonl"}
        file = Location.of(given)
        if os.fspath(given) in named and (file.is_folder() or not file.exists()):
            file = Location.of(named[os.fspath(given)])
            if not file.exists():
                raise InputError(
                    f"DS-1000 is not here. Run `cqbench fetch {DS1000}`, or give --problems a file."
                )
        faults = Faults()
        by_id: dict[int, Problem] = {}
        for place, record in read_records(file, faults):
            problem = faults.validate(_PROBLEM, record, place, _FORMAT)
            if problem and by_id.setdefault(problem.instance_id, problem) is not problem:
                faults.add(place, f"problem {problem.instance_id} is repeated", "Keep one of each.")
        faults.check()
        if not by_id:
            raise InputError(f"{file} holds no problems. {_FORMAT}")
        return cls(file, dict(sorted(by_id.items())))

    @cached_property
    def digest(self) -> str:
        return digest([problem.model_dump() for problem in self.by_id.values()])

    @property
    def table(self) -> pa.Table:
        return pa.Table.from_pylist(list(map(dict, self.by_id.values())), schema("problems"))

    @cached_property
    def data_files(self) -> dict[str, Location]:
        """Those of the problems' data sets that are at hand, by file name."""
        folders = [
            self.file.parents[0] / SEABORN_FOLDER,
            Location.of(fetched(DS1000) / SEABORN_FOLDER),
        ]
        if chosen := os.environ.get("SEABORN_DATA"):
            folders.insert(0, Location.of(chosen))
        names = sorted({name for problem in self.by_id.values() for name in problem.data_sets})
        return {
            name: folder / name
            for folder in reversed(folders)
            for name in names
            if (folder / name).exists()
        }

    def require_data(self, problem: Problem) -> None:
        if missing := problem.data_sets - set(self.data_files):
            raise InputError(
                f"Problem {problem.instance_id} loads seaborn's {min(missing)}, and the sandbox "
                f"has no network. Run `cqbench fetch {DS1000}`, or set SEABORN_DATA to its folder."
            )
