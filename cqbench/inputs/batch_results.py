"""The result files of OpenAI's, vLLM's and Anthropic's batch runners, for the sample reader."""

import hashlib
import re
from typing import Any

from cqbench.core.faults import RowError, quoted
from cqbench.inputs.answers import Answer, failed
from cqbench.inputs.records import Record, optional_text, well_formed

_REQUEST_ID = re.compile(r"(cq-[0-9a-f]{24})-(\d{1,9})")


def request_id(task_id: str, sample: int) -> str:
    """A `custom_id` that every vendor accepts, whatever characters the task's id has."""
    return f"{task_alias(task_id)}-{sample}"


def task_alias(task_id: str) -> str:
    return f"cq-{hashlib.sha256(task_id.encode()).hexdigest()[:24]}"


def parse_request_id(custom_id: str) -> tuple[str, int] | None:
    """The task's alias and the sample's number, if `request_id` made this id."""
    match = _REQUEST_ID.fullmatch(custom_id)
    return (match[1], int(match[2])) if match else None


def is_batch_result(record: Record) -> bool:
    return "custom_id" in record and any(key in record for key in ("response", "result", "error"))


def answers_in(record: Record) -> list[Answer]:
    match record:
        case {"result": {"type": "succeeded", "message": {"content": content} as message}}:
            return [_reply(content, message.get("stop_reason"))]
        case {"result": {"type": str(kind)} as result} if kind != "succeeded":
            return [failed(result.get("error") or kind)]
        case {"response": {"status_code": int(status)} as response} if status != 200:
            return [failed(record.get("error") or response.get("body") or f"status {status}")]
        case {"response": {"body": {"choices": [_, *_] as choices}}}:
            return [_choice(choice) for choice in choices]
        case {"response": {"body": {"error": error}}} | {"error": error} if error:
            return [failed(error)]
        case {"response": None | {"body": None}}:
            return [failed("no response")]
    raise _unknown(record.get("response") or record.get("result"))


def _choice(choice: Any) -> Answer:
    match choice:
        case {"message": {"role": _} | {"content": _} as message}:
            return _reply(message.get("content"), choice.get("finish_reason"))
        case {"text": content}:
            return _reply(content, choice.get("finish_reason"))
    raise _unknown(choice)


def _reply(content: Any, finish_reason: object) -> Answer:
    if isinstance(content, list) and all(isinstance(block, dict) for block in content):
        blocks = (block for block in content if block.get("type") == "text")
        content = "".join(str(block.get("text") or "") for block in blocks)
    if not isinstance(content, str | None):
        raise _unknown(content)
    return Answer(None, well_formed(content or ""), optional_text(finish_reason))


def _unknown(value: object) -> RowError:
    shape = f"the keys {quoted(list(value))}" if isinstance(value, dict) else quoted(value)
    return RowError(
        f"a batch result of an unknown shape, with {shape}",
        "Write rows of `task_id` and `raw_text` instead.",
    )
