"""Reads solutions: DS-1000's published answers, or code rollouts."""

import re

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.inputs.answers import Answer, Columns
from cqbench.inputs.replies.needs import with_needs
from cqbench.inputs.replies.scanner import Block, scan
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import Stage
from cqbench.languages.python.reply_syntax import PYTHON_SYNTAX
from cqbench.suites.problems import Problems
from cqbench.suites.rows import reader_for, sources_of
from cqbench.suites.staging import KEY, StagedRows, key_of, sorted_by_model

_END = re.compile(r"(?m)^[# ]*END SOLUTION")
_ONLY_NAMES_THE_RESULT = re.compile(r"\s*result = \w+\s*(?:print\(result\)\s*)?")
# A line that does something, unlike a comment, a marker, a `print` or a name by itself.
_WORK = re.compile(r"(?m)^[ \t]*+(?!#|print\(|</?code>|(?:BEGIN|END) SOLUTION|[\w.]*\s*?$)\S")


def stage_solutions(
    given: Given, problems: Problems, columns: Columns, store: Location
) -> list[StagedRows]:
    reader = reader_for(problems, columns, of_tests=False)
    with Scratch() as scratch:
        stage = Stage(scratch / "solutions", pa.schema(KEY | {"code": pa.large_string()}))
        for row in reader.read(sources_of(given, columns, [store, problems.file], of_tests=False)):
            stage.add(row.group, key_of(row) | {"code": _solution(row.answer)})
        reader.tell_what_was_read()
        return sorted_by_model(stage, reader.models)


def _solution(answer: Answer) -> str:
    if answer.code is None:
        return _from_reply(answer.reply or "")
    return answer.code if answer.column == "extracted_code" else published_answer(answer.code)


def published_answer(answer: str) -> str:
    """DS-1000's own clean-up. It never strips or dedents: a function's body needs its indent."""
    code = answer.partition("</code>")[0].replace("```python", "").partition("```")[0]
    return code.partition("\nEND SOLUTION")[0].replace("<code>", "")


def _from_reply(reply: str) -> str:
    """A solution defines no known name, so the surest mark of code decides which block it is."""
    found = scan(reply, PYTHON_SYNTAX)
    blocks = _up_to_the_end(found.blocks)
    labelled = [block for block in blocks if block.label in PYTHON_SYNTAX.labels]
    labelled = [block for block in labelled if _WORK.search(block.code)] or labelled
    if blocks and not blocks[0].is_fenced:
        return published_answer(blocks[0].code)
    if len(labelled) > 1 and _ONLY_NAMES_THE_RESULT.fullmatch(labelled[-1].code):
        labelled[-2:] = [labelled[-2]._replace(code=labelled[-2].code + labelled[-1].code)]
    if labelled:
        return published_answer(with_needs(labelled[-1], labelled, PYTHON_SYNTAX, None))
    # A lone fence may close one that the prompt opened, so that the code comes before it. But
    # text that ends in a colon or a full stop is prose, and then the fence opens the code.
    leading = found.leading.rstrip()
    only_closes = found.text.count("```") == 1 and leading and not leading.endswith((":", "."))
    return published_answer(blocks[0].code if blocks and not only_closes else found.leading)


def _up_to_the_end(blocks: list[Block]) -> list[Block]:
    """The prompt has a solution end with a marker, which some models give a block of its own."""
    kept = []
    for block in blocks:
        end = _END.search(block.code)
        if block.code[: end.start() if end else None].strip():
            kept.append(block)
        if end:
            break
    return kept
