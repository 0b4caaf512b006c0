"""Source tuples: a docstring, the code that a person wrote for it, and each model's."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cqbench.benchmarks.problems import Problem, is_problem, read_problem
from cqbench.benchmarks.release import BASELINE_OF
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location
from cqbench.inputs.records import SUFFIXES, Record, read_records, well_formed
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS
from cqbench.scoring.task_tests import TESTED_LANGUAGE

HUMAN = "human"
_ID_FIELDS = ("hm_index", "hexsha", "id")
_CODE_FIELD = re.compile(r"(\w[\w.+-]*)_code")
_SHAPE = (
    "A source tuple has an id (`hm_index`, `hexsha` or `id`) and these strings: `docstring`, "
    "`human_code`, and one `NAME_code` a model."
)


class SourceTuple(NamedTuple):
    language: str
    source_id: str
    docstring: str
    codes: dict[str, str]  # by author, the human first
    problem: Problem | None = None  # if it comes with its own id, prompt and tests

    @property
    def task_id(self) -> str:
        return self.source_id if self.problem else f"{self.language}:{self.source_id}"


def tuple_files(sources: Iterable[str]) -> list[Location]:
    files = []
    for place in map(Location.of, sources):
        inside = (
            place.files(lambda entry: entry.name.startswith(".")) if place.is_folder() else None
        )
        files += [place] if inside is None else [f for f in inside if f.name.endswith(SUFFIXES)]
    return files


def read_tuples(files: Iterable[Location], language: str | None) -> Iterator[SourceTuple]:
    """`language` is that of the tuples that do not name theirs. Faults are raised at the end."""
    faults = Faults()
    seen: set[str] = set()
    for file in files:
        named = set(re.findall("[a-z]+", file.stem.lower())) & set(LANGUAGES)
        default = language or (named.pop() if len(named) == 1 else None)
        for place, record in read_records(file, faults):
            if is_problem(record):
                found = (problem := read_problem(record, place, faults)) and _of_problem(problem)
            else:
                found = _tuple(record, default, place, faults)
            if found:
                if found.task_id in seen:
                    remedy = "Give each tuple of a language its own id."
                    faults.add(place, f"{quoted(found.source_id)} is repeated", remedy)
                seen.add(found.task_id)
                yield found
    faults.check()


def _of_problem(problem: Problem) -> SourceTuple:
    task, codes = problem.task, {HUMAN: problem.reference}
    return SourceTuple(TESTED_LANGUAGE, task["task_id"], task["docstring"], codes, problem)


def _tuple(record: Record, default: str | None, place: Place, faults: Faults) -> SourceTuple | None:
    source_id = next((record[name] for name in _ID_FIELDS if record.get(name) is not None), "")
    implied = (
        name for name, each in LANGUAGES.items() if each.id_field and each.id_field in record
    )
    language = record.get("language") or default or next(implied, None)
    # A table has every model's column on every row, so null means that the model gave nothing.
    codes = {HUMAN: record.get("human_code")} | {
        match[1]: code
        for field, code in record.items()
        if code is not None and (match := _CODE_FIELD.fullmatch(field))
    }
    docstring = "" if record.get("docstring", False) is None else record.get("docstring")
    texts = {"docstring": docstring, **{f"{author}_code": code for author, code in codes.items()}}
    if not isinstance(source_id, str | int) or source_id == "":
        faults.add(place, "the id is missing", _SHAPE)
    elif wrong := [field for field, text in texts.items() if not isinstance(text, str)]:
        faults.add(place, f"`{wrong[0]}` is missing or not a string", _SHAPE)
    elif str(language) not in LANGUAGES:
        remedy = f"Say {NAMES_IN_WORDS}: in a `language` field, the file's name or --language."
        faults.add(place, f"the language is {quoted(language) if language else 'unknown'}", remedy)
    elif len({BASELINE_OF.get(author, author) for author in codes}) < len(codes):
        remedy = "`chatgpt`, `gptoss` and `openai` are one baseline: rename all but one."
        faults.add(place, "two outputs are OpenAI's", remedy)
    else:
        return SourceTuple(
            str(language),
            well_formed(str(source_id)),
            well_formed(str(docstring)).strip(),
            {author: well_formed(str(code)) for author, code in codes.items()},
        )
    return None
