"""Asks a `cqbench serve` for verdicts, for `Reward(url=...)`."""

import http.client
import json
import os
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

from pydantic import ValidationError

from cqbench.core.errors import InputError, ToolError
from cqbench.core.faults import quoted
from cqbench.rewards.messages import MAX_BODY_BYTES, MAX_SAMPLES, Scores
from cqbench.rewards.rollouts import Rollout
from cqbench.scoring.verdict import Verdict

# How long to go on asking a server that is starting again, and one whose queue is full.
_RESTART_SECONDS, _BUSY_SECONDS = 60, 1800
_ANSWER_SECONDS = 1800
_JITTER = random.SystemRandom()  # leaves the caller's seed alone
_SAMPLES_AT_ONCE = MAX_SAMPLES // 4
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


@dataclass(frozen=True)
class Client:
    """It connects straight to the server, so no proxy sees the token or the code."""

    url: str
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        parts = urlsplit(self.url) if isinstance(self.url, str) else None
        if not (parts and parts.scheme in _CONNECTIONS and parts.hostname) or parts.username:
            raise InputError("Give `url` as http://HOST:PORT, and any token as `token`.")

    def verdicts(self, rollouts: Sequence[Rollout], *, run_tests: bool) -> list[Verdict]:
        opening = f'{{"run_tests": {json.dumps(run_tests)}, "samples": ['
        bodies = (f"{opening}{','.join(part)}]}}".encode() for part in _parts(rollouts))
        return [verdict for body in bodies for verdict in self._ask(body).verdicts]

    def _ask(self, body: bytes) -> Scores:
        pause = 0.05
        first_seen: dict[int, float] = {}  # a long wait for scores uses up no patience
        while True:
            try:
                status, answer = self._post(body)
            except (OSError, http.client.HTTPException) as error:
                status, answer = HTTPStatus.SERVICE_UNAVAILABLE, str(error).encode()
            patience = {429: _BUSY_SECONDS, 502: _RESTART_SECONDS, 503: _RESTART_SECONDS}
            now = time.monotonic()
            if now - first_seen.setdefault(status, now) > patience.get(status, -1):
                return self._read(status, answer)
            time.sleep(pause * _JITTER.uniform(1, 2))
            pause = min(2 * pause, 1)

    def _post(self, body: bytes) -> tuple[int, bytes]:
        parts = urlsplit(self.url)
        headers = {"Content-Type": "application/json"}
        if token := self.token or os.environ.get("CQBENCH_TOKEN"):
            headers["Authorization"] = f"Bearer {token.strip()}"
        with closing(_CONNECTIONS[parts.scheme](parts.netloc, timeout=_ANSWER_SECONDS)) as server:
            server.request("POST", f"{parts.path.rstrip('/')}/score", body, headers)
            response = server.getresponse()
            return response.status, response.read()

    def _read(self, status: int, answer: bytes) -> Scores:
        try:
            if status == HTTPStatus.OK:
                return Scores.model_validate_json(answer)
            detail = json.loads(answer)["detail"]
        except (ValidationError, ValueError, LookupError, TypeError):
            detail = quoted(answer.decode(errors="replace"))
        is_callers = status in (401, 404, 413, 422)
        raise (InputError if is_callers else ToolError)(f"{self.url} gave no scores: {detail}")


def _parts(rollouts: Sequence[Rollout]) -> Iterator[list[str]]:
    """The rollouts as JSON, in requests that are within the server's limits."""
    part: list[str] = []
    size = 0
    for text in (json.dumps(each.model_dump(exclude_none=True)) for each in rollouts):
        if part and (len(part) == _SAMPLES_AT_ONCE or size + len(text) > MAX_BODY_BYTES // 2):
            yield part
            part, size = [], 0
        part.append(text)
        size += len(text)
    yield part
