"""The result files of OpenAI's, vLLM's and Anthropic's batch runners."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from cqbench.inputs.records import Record

_REQUEST_ID = re.compile(r"(cq-[0-9a-f]{24})-(\d{1,9})")


@dataclass(frozen=True)
class Reply:
    text: str = ""  # empty if the request failed
    finish_reason: str | None = None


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


def replies_in(record: Record) -> list[Reply]:
    match record:
        case {"result": {"type": "succeeded", "message": dict(message)}}:
            return [_reply(message.get("content"), message.get("stop_reason"))]
        case {"response": {"body": {"choices": [_, *_] as choices}} as response} if (
            response.get("status_code", 200) == 200
        ):
            return [_choice(choice) for choice in choices]
    return [Reply(finish_reason="error")]


def _choice(choice: Any) -> Reply:
    match choice:
        case {"message": {"content": content}} | {"text": content}:
            return _reply(content, choice.get("finish_reason"))
    return Reply(finish_reason="error")


def _reply(content: Any, finish_reason: object) -> Reply:
    if isinstance(content, list):
        blocks = (
            block for block in content if isinstance(block, dict) and block.get("type") == "text"
        )
        content = "".join(str(block.get("text") or "") for block in blocks)
    return Reply(
        content if isinstance(content, str) else "",
        None if finish_reason is None else str(finish_reason),
    )
