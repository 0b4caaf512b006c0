"""A benchmark's prompts, for `cqbench prompts`, `cqbench generate` and the task for Inspect."""

from collections.abc import Collection, Iterator
from functools import partial

from pydantic import TypeAdapter

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location
from cqbench.generation.prompts import Prompt, Prompts
from cqbench.inputs.records import read_records, well_formed
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.tasks import Task

_TASK = TypeAdapter(Task)
_NEEDS = (
    "A task needs its own `task_id`, a `language`, a `signature`, and a `prompt` or else a "
    "`docstring` and the signature's `text`."
)


def prompt_for(language: str, signature: str, docstring: str) -> str:
    """In the official format, so that scores on any benchmark answer the same question."""
    return (
        f"Implement the following {language} function. Return code only. "
        "Preserve the required function name and parameters.\n\n"
        f"Signature:\n{signature}\n\nSpecification:\n{docstring}"
    )


def benchmark_prompts(benchmark: Benchmark, languages: Collection[str] = ()) -> Prompts:
    read = partial(_read, benchmark.tasks_file, languages)
    return Prompts(read, [benchmark.tasks_file, benchmark.references_file])


def _read(file: Location, languages: Collection[str]) -> Iterator[Prompt]:
    """A row at a time, unlike `Benchmark.tasks`. Faults are raised at the end of the file."""
    faults, ids, present = Faults(), set[str](), set[str]()
    for place, record in read_records(file, faults):
        if not (task := faults.validate(_TASK, record, place, _NEEDS)):
            continue
        task_id, language = task["task_id"], task["language"]
        if task_id in ids:
            faults.add(place, f"{quoted(task_id)} is repeated", _NEEDS)
        ids.add(task_id)
        present.add(language)
        is_chosen = not languages or language in languages
        match record:
            case {"prompt": str(text)} if text.strip():
                yield Prompt(task_id, well_formed(text), is_chosen)
            case {"docstring": str(docstring), "signature": {"text": str(signature)}}:
                text = prompt_for(language, signature, docstring)
                yield Prompt(task_id, well_formed(text), is_chosen)
            case _ if is_chosen:
                faults.add(place, "there is nothing to ask", _NEEDS)
    faults.check()
    if not ids:
        raise InputError(f"{file} has no tasks.")
    if absent := " or ".join(sorted(set(languages) - present)):
        raise InputError(f"{file} has no {absent} tasks. Leave out that --language.")
