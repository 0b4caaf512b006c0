"""The result files of batch runners: OpenAI's, vLLM's, Anthropic's and Gemini's."""

import hashlib
import re
from typing import Any

from cqbench.core.faults import RowError, quoted
from cqbench.inputs.answers import Answer, failed, reply_text
from cqbench.inputs.records import Record, optional_text

_KEYS_OF_A_RESPONSE = ("choices", "candidates", "output", "stop_reason")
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


def runner_of(record: Record) -> tuple[str, str] | None:
    """If the row is a batch result: whose format it has, and the field with the request's id."""
    has_outcome = "response" in record or "error" in record
    if "custom_id" in record and (has_outcome or "result" in record):
        return "Anthropic" if "result" in record else "OpenAI", "custom_id"
    is_gemini = "key" in record and (has_outcome or "status" in record) and "task_id" not in record
    return ("Gemini", "key") if is_gemini else None


def served_by(record: Record) -> str | None:
    """The model that the provider says has answered."""
    match record:
        case {"response": {"body": {"model": name}} | {"modelVersion": name}}:
            return optional_text(name)
        case {"result": {"message": {"model": name}}}:
            return optional_text(name)
    return None


def is_response(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(_KEYS_OF_A_RESPONSE)


def answers_in_result(record: Record) -> list[Answer]:
    match record:
        case {"result": {"type": "succeeded", "message": {"content": content} as message}}:
            return [_reply(content, message.get("stop_reason"))]
        case {"result": {"type": str(kind)} as result} if kind != "succeeded":
            return [failed(result.get("error") or kind)]
        case {"response": {"status_code": int(status)} as response} if status != 200:
            return [failed(record.get("error") or response.get("body") or f"status {status}")]
        case {"error": error} | {"status": error} if error:
            return [failed(error)]
        case {"response": None | {"body": None}}:
            return [failed("no response")]
        case {"response": {"body": body} | body}:
            return answers_in_response(body)
    raise _unknown(record.get("result"))


def answers_in_response(body: Any) -> list[Answer]:
    """The answers in the body of any provider's response."""
    match body:
        case {"error": error} if error:
            return [failed(error)]
        case {"choices": [_, *_] as choices}:
            return [_choice(choice) for choice in choices]
        case {"content": content, "stop_reason": reason}:
            return [_reply(content, reason)]
        case {"output": list(items), "status": "completed" | "incomplete" as status}:
            messages = [
                {"role": "assistant", **item}
                for item in items
                if isinstance(item, dict) and item.get("type", "message") == "message"
            ]
            reason = (body.get("incomplete_details") or {}).get("reason", status)
            return [_reply(messages or None, reason)]
        case {"output": _, "status": status}:
            return [failed(status)]
        case {"candidates": [_, *_] as candidates}:
            return [_candidate(candidate) for candidate in candidates]
        case {"promptFeedback": {"blockReason": why}} | {"prompt_feedback": {"block_reason": why}}:
            return [_reply(None, why)]
    raise _unknown(body)


def _choice(choice: Any) -> Answer:
    match choice:
        case {"message": {"role": _} | {"content": _} as message}:
            return _reply(message.get("content"), choice.get("finish_reason"))
        case {"text": content}:
            return _reply(content, choice.get("finish_reason"))._replace(continues=True)
    raise _unknown(choice)


def _candidate(candidate: Any) -> Answer:
    if not isinstance(candidate, dict):
        raise _unknown(candidate)
    reason = candidate.get("finishReason") or candidate.get("finish_reason")
    return _reply(candidate.get("content") or None, reason)


def _reply(content: object, finish_reason: object) -> Answer:
    if (text := "" if content is None else reply_text(content)) is None:
        raise _unknown(content)
    return Answer(None, text, optional_text(finish_reason))


def _unknown(value: object) -> RowError:
    shape = f"the keys {quoted(list(value))}" if isinstance(value, dict) else quoted(value)
    return RowError(
        f"a batch result of an unknown shape, with {shape}",
        "Write rows of `task_id` and `raw_text` instead.",
    )
