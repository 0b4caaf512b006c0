"""Finds the model's answer in a row, for the sample reader: code, a raw reply, or an error."""

from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import repeat, takewhile
from typing import Any, NamedTuple

from cqbench.core.errors import InputError
from cqbench.core.faults import RowError, quoted
from cqbench.inputs.records import Record, optional_text, well_formed

CODE_COLUMNS = ("code", "extracted_code", "solution", "completion")
REPLY_COLUMN = "raw_text"
_OTHER_REPLY_COLUMNS = ("response", "messages")  # read only in a row with none of the above
# A `solution` beside one of these may be the ground truth.
_BESIDE_A_SOLUTION = (
    *_OTHER_REPLY_COLUMNS,
    "answer",
    "output",
    "outputs",
    "generation",
    "generations",
    "prediction",
    "predictions",
    "model_output",
)
_OTHERS_BY_CODE_COLUMN = {
    (): _OTHER_REPLY_COLUMNS,
    ("solution",): _BESIDE_A_SOLUTION,
    ("code",): ("response",),
}
_NO_ERROR = ("False", "false", "None", "null", "nan")  # as a CSV file spells it
_TEXT_PARTS = (None, "text", "output_text")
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
    def answer_fields(self) -> tuple[str, ...]:
        """Those of code, and last that of the raw reply."""
        code = (self.code,) if self.code else () if self.reply else CODE_COLUMNS
        return *code, self.reply or REPLY_COLUMN


class Answer(NamedTuple):
    code: str | None = None
    reply: str | None = None
    finish_reason: str | None = None
    error: str | None = None  # why the request failed
    column: str | None = None  # the one that held the code or the completion
    continues: bool = False  # the reply may repeat its prompt, or go on from the prompt's last line
    item: int = 0  # tells apart the rows of one sample, such as the verdicts on its tests


def failed(error: object) -> Answer:
    """A request that got no reply. APIs nest their message in objects called `error`."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return Answer(reply="", finish_reason="error", error=well_formed(str(error))[:300])


def reply_text(content: Any) -> str | None:
    """What the model wrote, from a string, a message, a conversation or a list of parts.

    Parts that hold reasoning or a tool call are left out. None if it has none of these shapes.
    """
    match content:
        case str():
            return well_formed(content)
        case [{"role": _}, *_]:
            turns = [each for each in content if isinstance(each, dict) and _is_turn(each)]
            return reply_text(turns[-1]) if turns and turns[-1]["role"] != "user" else ""
        case {"role": _} | {"content": _} | {"parts": _} if (
            "type" not in content or "role" in content
        ):
            return reply_text(content.get("content") or content.get("parts") or "")
        case [*parts] if all(isinstance(part, dict) for part in parts):
            if not all(
                part.keys() & {"type", "text", "thought", "thoughtSignature"} for part in parts
            ):
                return None
            texts = (p for p in parts if p.get("type") in _TEXT_PARTS and not p.get("thought"))
            return well_formed("".join(str(part.get("text") or "") for part in texts))
    return None


def answers_in(record: Record, columns: Columns) -> list[Answer]:
    """A row has one answer, or a list of them."""
    fields = columns.answer_fields
    present = [name for name in fields if name in record]
    others = () if columns.code or columns.reply else _OTHERS_BY_CODE_COLUMN.get(tuple(present), ())
    if other := next(filter(record.__contains__, others), None):
        fields = (*CODE_COLUMNS, other)
        present = [name for name in fields if name in record]
    given = _texts_by_column(record, present)
    reasons = record.get("finish_reason") or record.get("stop_reason")
    error = record.get("error") or (reasons == "error" and "no message")
    if error and error not in _NO_ERROR:
        written = [name for name in present if name != "solution"] or present
        if not any(any(given.get(name, ())) for name in written):
            return [failed(error)]
        if list(given) == [fields[-1]]:  # the text may be the error's, so it proves no success
            return [
                failed(error)._replace(reply=text, finish_reason=None) for text in given[fields[-1]]
            ]
    if not present or (columns.code and columns.code not in record):
        raise RowError(f"`{fields[0]}` is missing", _WHERE)
    if len({len(texts) for texts in given.values()}) > 1:
        raise _ambiguous(*given)
    rows = [dict(zip(given, texts, strict=True)) for texts in zip(*given.values(), strict=True)]
    each_reason = iter(reasons) if isinstance(reasons, list) else repeat(reasons)
    return [
        _answer(texts, fields[-1], columns, optional_text(next(each_reason, None)))
        for texts in rows or [{}]
    ]


def _is_turn(message: Record) -> bool:
    return message.get("role") in ("user", "assistant", "model")


def _texts_by_column(record: Record, columns: list[str]) -> dict[str, list[str]]:
    """A list of anything but parts or messages holds several samples."""
    given, unusable = {}, None
    for name in columns:
        value = record[name]
        if isinstance(value, str):
            given[name] = [well_formed(value)]
        elif value is not None:  # a table has every column on every row, so null means none
            is_several = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
            texts = [reply_text("" if v is None else v) for v in (value if is_several else [value])]
            if None in texts:
                unusable = unusable or name
            else:
                given[name] = [text or "" for text in texts]
    if unusable and next(iter(given), "solution") == "solution":
        fault = f"`{unusable}` is not a string but {quoted(record[unusable])}"
        raise RowError(fault, f"Write a string there. {_WHERE}")
    return given


def _answer(
    texts: dict[str, str], reply_column: str, columns: Columns, finish_reason: str | None
) -> Answer:
    column, reply = next(iter(texts), reply_column), texts.get(reply_column)
    if column == reply_column:
        return Answer(None, reply, finish_reason, continues=column == "completion")
    code = texts[column]
    if not columns.code:
        for other, text in texts.items():
            is_trusted = column == "extracted_code" and other == reply_column
            if other != column and not is_trusted and not _is_same_answer(code, text):
                raise _ambiguous(column, other)
        if column == "completion":  # what the model wrote, which may be a reply or a body
            return Answer(None, reply or code, finish_reason, column=column, continues=True)
        if reply and code in (reply, ""):  # the tool that wrote the row could extract nothing
            return Answer(None, reply, finish_reason)
    return Answer(code, reply, finish_reason, column=column)


def _is_same_answer(code: str, text: str) -> bool:
    """Whether the code was cut from the text, perhaps with lines of the prompt put before it."""
    if code.strip() == text.strip() or (code in text and ("```" in text or "</" in text)):
        return True
    ours, theirs = (
        [line.strip() for line in each.splitlines() if line.strip()] for each in (code, text)
    )
    shared = list(takewhile(set(theirs).__contains__, reversed(ours)))
    if not shared:
        return not ours
    continues_prompt = shared[-1] == theirs[0]
    return continues_prompt or len(shared) >= len(ours) - _prompt_lines(ours)


def _prompt_lines(lines: list[str]) -> int:
    """How many of these lines, from the first, only import."""
    return len(list(takewhile(lambda line: line.startswith(("import ", "from ", "#inc")), lines)))


def _ambiguous(*names: str) -> RowError:
    return RowError(
        f"{' and '.join(f'`{name}`' for name in names)} hold different answers",
        "Say which is the model's: --code-column NAME for code, or --reply-column NAME for a raw "
        "reply.",
    )
