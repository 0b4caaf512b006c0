"""What a job supplies to `batch_files` and `generate`: its tasks' ids and prompts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cqbench.core.locations import Location
from cqbench.inputs.records import Record

TaskId = str | int


class Prompt(NamedTuple):
    task: TaskId
    text: str
    is_chosen: bool = True  # other tasks are not asked, but a file may hold their answers


@dataclass(frozen=True)
class Prompts:
    read: Callable[[], Iterator[Prompt]]  # called for each pass, so that none need be in memory
    inputs: Sequence[Location]  # the files that no output may replace
    id_column: str = "task_id"
    system: str | None = None  # unless the user gives a system prompt
    columns: Record = field(default_factory=dict)  # for every row of answers

    def chosen(self) -> Iterator[Prompt]:
        return (prompt for prompt in self.read() if prompt.is_chosen)
