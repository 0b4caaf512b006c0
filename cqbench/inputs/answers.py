"""Finds the model's answer in a row, for the sample reader: code, a raw reply, or an error."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

from cqbench.core.errors import InputError
from cqbench.core.faults import RowError, quoted
from cqbench.inputs.records import Record, optional_text, well_formed
from cqbench.inputs.replies import is_fenced

CODE_COLUMNS = ("code", "extracted_code", "solution", "completion")
REPLY_COLUMN = "raw_text"
_WHERE = (
    f"Put code in one of {', '.join(CODE_COLUMNS)}, or a raw reply in {REPLY_COLUMN}; "
    "--code-column and --reply-column name other fields."
)


@dataclass(frozen=True)
class Columns:
    """Where the rows keep what, if not under the usual names."""

    task_id: str = "task_id"
    code: str | None = None  # scored as given
    reply: str | None = None  # the code is extracted from it
    sample: str = "sample"
    model: str = "model"

    def __post_init__(self) -> None:
        required, optional = (self.task_id, self.sample, self.model), (self.code, self.reply)
        if not all(isinstance(name, str) for name in (*required, *filter(None, optional))):
            raise InputError(f"The name of a column is a string, unlike one of {astuple(self)}.")

    @cached_property
    def code_fields(self) -> tuple[str, ...]:
        return (self.code,) if self.code else () if self.reply else CODE_COLUMNS

    @cached_property
    def answer_fields(self) -> tuple[str, ...]:
        return *self.code_fields, self.reply or REPLY_COLUMN


class Answer(NamedTuple):
    code: str | None = None
    reply: str | None = None
    finish_reason: str | None = None
    error: str | None = None  # why the request failed
    column: str | None = None  # the one that held the code
    item: int = 0  # tells apart the rows of one sample, such as the verdicts on its tests


def failed(error: object) -> Answer:
    """A request that got no reply. APIs nest their message in objects called `error`."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return Answer(reply="", finish_reason="error", error=well_formed(str(error))[:300])


def answers_in(record: Record, columns: Columns) -> list[Answer]:
    """A row has one answer, or a list of them."""
    reply_column = columns.answer_fields[-1]
    # A table has every column on every row, so null means that a column is not this row's.
    given = {name: record[name] for name in columns.answer_fields if record.get(name) is not None}
    if record.get("error") and not any(given.values()):
        return [failed(record["error"])]
    needed = [columns.code] if columns.code else columns.answer_fields
    if not any(name in record for name in needed):
        raise RowError(f"`{needed[0]}` is missing", _WHERE)
    reason = optional_text(record.get("finish_reason"))
    if reply_column in given and len(given) > 1 and not _holds_text(given[reply_column]):
        del given[reply_column]  # beside code, a reply of an unknown shape is only a further field
    lengths = {len(value) for value in given.values() if isinstance(value, list)}
    if len(lengths) > 1:
        raise _ambiguous(*given)
    rows = [
        {name: value[n] if isinstance(value, list) else value for name, value in given.items()}
        for n in range(max(lengths, default=1))
    ]
    return [_answer(row, columns, reason) for row in rows or [{}]]


def _holds_text(value: object) -> bool:
    return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))


def _answer(given: Record, columns: Columns, finish_reason: str | None) -> Answer:
    texts = {}
    for name, value in given.items():
        if isinstance(value, str):
            texts[name] = well_formed(value)
        elif value is not None:
            raise RowError(f"`{name}` is not a string but {quoted(value)}", "Write a string there.")
    reply_column = columns.answer_fields[-1]
    # A completion is what the model wrote, so one with Markdown in it is a raw reply.
    if not columns.code and is_fenced(texts.get("completion", "")):
        reply_column = reply_column if reply_column in texts else "completion"
    column = next((name for name in texts if name != reply_column), None)
    reply = texts.get(reply_column)
    if column is None:
        return Answer(None, reply, finish_reason)
    code = texts[column]
    if not columns.code:
        for other, text in texts.items():
            is_trusted = column == "extracted_code" and other == reply_column
            if other != column and not is_trusted and not _is_same_answer(code, text):
                raise _ambiguous(column, other)
        if code == reply:  # where extraction failed, data sets repeat the whole reply
            return Answer(None, reply, finish_reason)
    return Answer(code, reply, finish_reason, column=column)


def _is_same_answer(code: str, text: str) -> bool:
    """Whether the code was cut from the text, or is the text joined to the prompt's last lines."""
    if code in text or (text.strip() and code.rstrip().endswith(text.strip())):
        return True
    return all(line.strip() in text for line in code.splitlines())


def _ambiguous(*names: str) -> RowError:
    return RowError(
        f"{' and '.join(f'`{name}`' for name in names)} hold different answers",
        "Say which is the model's: --code-column NAME for code, or --reply-column NAME for a raw "
        "reply.",
    )
