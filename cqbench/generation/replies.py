"""Reads a server's response for `client`: an answer, or a failure and what to do about it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from json import loads
from math import isfinite
from typing import Any, NamedTuple

from cqbench.core.faults import RowError
from cqbench.inputs.answers import failed
from cqbench.inputs.formats.batches import answers_in_response
from cqbench.inputs.records import Record, whole_number

_ABORTED = ("error", "abort")  # finish reasons that say nothing of the model
# Some servers say with a plain 400 that the key or the model is wrong.
_WRONG_NAME = re.compile(
    r"(?i)api.?key|(invalid|unknown|no such) model|not a valid model"
    r"|model.{0,100}(not found|not exist)"
)


class Cause(Enum):
    PASSING = auto()  # such as a busy server, so the request is sent again
    UNREACHABLE = auto()  # likewise, but if it lasts, no other request will succeed
    REQUEST = auto()  # such as a prompt that is too long
    SETUP = auto()  # the key, the model's name or the URL
    UNCLEAR = auto()  # the setup, unless the server has answered other requests


class Failure(NamedTuple):
    message: str
    cause: Cause
    retry_after: float = 0


class Reply(NamedTuple):
    raw_text: str
    reasoning: str | None  # where the server keeps it apart from the text
    finish_reason: str | None
    usage: Record | None

    @property
    def tokens(self) -> tuple[int, int]:
        """Those read and those written."""

        def total(*names: str) -> int:
            return sum(whole_number((self.usage or {}).get(name)) or 0 for name in names)

        cached = total("cache_read_input_tokens", "cache_creation_input_tokens")
        read = total("prompt_tokens") or total("input_tokens") + cached
        return read, total("completion_tokens") or total("output_tokens")


def read_reply(text: str) -> Reply | Failure:
    """From the body of a response with the status 200, which may still hold an error."""
    try:
        body = loads(text)
        answer, *_ = answers_in_response(body)
    except (ValueError, TypeError, RecursionError, RowError):
        return Failure(f"not a model's reply: {_message(text)}", Cause.PASSING)
    if answer.error or answer.finish_reason in _ABORTED:
        return Failure(answer.error or "the server aborted the reply", Cause.PASSING)
    if not (answer.reply or answer.finish_reason or _reasoning(body)):
        return Failure("the server sent an empty reply, and no reason", Cause.PASSING)
    usage = body["usage"] if isinstance(body.get("usage"), dict) else None
    return Reply(answer.reply or "", _reasoning(body), answer.finish_reason, usage)


def read_refusal(status: int, headers: Mapping[str, str], text: str) -> Failure:
    """From a response with any other status."""
    message = _message(text)
    if status < 400 or status in (401, 402, 404, 405) or "insufficient_quota" in text:
        cause = Cause.SETUP
    elif status in (408, 409, 429) or status >= 500:
        cause = Cause.PASSING
    else:
        cause = Cause.UNCLEAR if status == 403 or _WRONG_NAME.search(message) else Cause.REQUEST
    if status < 400:
        message = f"a redirect to {headers.get('location')}, which is not followed"
    return Failure(f"status {status}: {message}", cause, _seconds(headers.get("retry-after", "")))


def _message(text: str) -> str:
    error: object = " ".join(text.split())
    with suppress(ValueError, RecursionError):
        error = loads(text)
    return failed(error).error or "no message"


def _seconds(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    with suppress(ValueError):
        return float(retry_after) if isfinite(float(retry_after)) else 0
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0


def _reasoning(body: Any) -> str | None:
    match body:
        case {"choices": [{"message": {"reasoning_content": str(text)}}, *_]} if text:
            return text
        case {"choices": [{"message": {"reasoning": str(text)}}, *_]}:
            return text or None
        case {"content": [*parts]}:
            return "".join(str(part.get("thinking") or "") for part in parts) or None
    return None
