"""A task's `tests`, and the trial that runs a sample on them, for `testing` and `Evaluator`."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, StrictStr, TypeAdapter, model_validator

from cqbench.core.digests import digest
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.execution.plan import Plan, Summary
from cqbench.execution.trials import needed_libraries
from cqbench.inputs.records import read_records, well_formed
from cqbench.languages.python.language import PYTHON
from cqbench.toolchain.suite_pins import SANDBOX

TESTED_LANGUAGE = PYTHON.name  # another language's tests are read and kept, but not run
SHAPE = (
    "`tests` is code that raises if the sample is wrong, or an object with that as its `code`, and "
    "perhaps `context`, `harness` and `timeout`."
)
# Typical CPU seconds, to size the shards.
_SECONDS_EACH, _SECONDS_A_CHARACTER = 0.005, 1e-6

Code = Annotated[StrictStr, AfterValidator(well_formed)]


class Tests(BaseModel, frozen=True, extra="forbid"):
    """All of it is code in the task's language."""

    code: Annotated[Code, Field(pattern=r"\S")]  # runs apart from the sample
    context: Code = ""  # runs first on both sides: the prompt's imports, helpers and classes
    harness: Code = ""  # runs after the sample, in its process, to define more for `code` to call
    timeout: float = Field(10, gt=0, le=86_400, strict=True)  # in seconds

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        return {"code": given} if isinstance(given, str) else given

    @cached_property
    def digest(self) -> str:
        return digest(self.code, self.context, self.harness, float(self.timeout))

    @cached_property
    def libraries(self) -> set[str]:
        return needed_libraries(self.code, self.context, self.harness)


TESTS = TypeAdapter(Tests)


class TaskTrial(NamedTuple):
    code: str
    target: str | None  # the name of the function that the task asks for
    tests: Tests


class TaskPlan(Plan[TaskTrial]):
    def summary(self, trial: TaskTrial) -> Summary:
        code, target, tests = trial
        partition = " ".join([SANDBOX.name, *sorted(tests.libraries | needed_libraries(code))])
        seconds = _SECONDS_EACH + _SECONDS_A_CHARACTER * len(tests.code)
        return Summary(digest(code, target, tests.digest)[:32], partition, 1, seconds)

    def row(self, trial: TaskTrial) -> dict[str, Any]:
        code, target, tests = trial
        return {
            "before": tests.context,
            "after": "",
            "tests": [{"setup": "", "check": tests.code}],
            "seconds": float(tests.timeout),
            "apart": [tests.context, code, tests.harness],
            "target": target,
            "seaborn_data": [],
        }


def read_tests(tasks_file: Location) -> dict[str, Tests]:
    """The tests that can be run, by task id."""
    faults, found = Faults(), {}
    for place, task in read_records(tasks_file, faults):
        if task.get("tests") is not None:
            tests = faults.validate(TESTS, task["tests"], place, SHAPE)
            if tests and task["language"] == TESTED_LANGUAGE:
                found[task["task_id"]] = tests
    faults.check()
    return found
