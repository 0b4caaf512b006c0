"""The calls of Ray's Jobs REST API that `submit` makes, each retried after a transient failure."""

import io
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from http import HTTPStatus
from http.client import HTTPException
from threading import Event, Thread
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from cqbench.core.errors import InputError, ToolError
from cqbench.core.terminal import tell
from cqbench.submission.authentication import TOKEN_HELP, request_headers

JobInfo = dict[str, Any]
Answer = TypeVar("Answer")

_SILENCE_SECONDS = 120  # on one connection
_RETRY_SECONDS = 120
_FIRST_RETRY_SECONDS = 3  # an address that has never answered is probably mistyped
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 8
_PIN_RENEWAL_SECONDS = 60  # Ray keeps a pin for ten minutes
_DOWNLOAD_SECONDS = 3600  # in place of Ray's 30
_TRANSIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))
_NO_SUCH_FILE = "A file is not found"  # which Ray says with status 500


class TransientError(ToolError):
    """The call failed in a way that may pass. It may or may not have taken effect."""


class NotFoundError(ToolError):
    """Ray has no such job, package or file."""


class JobsApi:
    def __init__(self, address: str) -> None:
        if not address.startswith(("http://", "https://")):
            raise InputError(
                f"{address} is not the address of Ray's Jobs API. Give --address http://HEAD:8265."
            )
        self.address = address.rstrip("/")
        self._headers = request_headers()
        self._has_answered = False

    def jobs(self) -> list[JobInfo]:
        return list(self._retry(self._json, "GET", "/api/jobs/"))

    @contextmanager
    def uploaded(self, archives: Iterable[bytes]) -> Iterator[list[str]]:
        """Yield the zip files' URIs. Start the job that names them inside the block.

        Ray deletes a package when the last job that uses it ends, unless it is pinned.
        """
        names: list[str] = []
        finished = Event()

        def renew_pins() -> None:
            while not finished.wait(_PIN_RENEWAL_SECONDS):
                for name in names.copy():
                    with suppress(ToolError):
                        self._pin(name)

        Thread(target=renew_pins, daemon=True).start()
        try:
            for archive in archives:
                names.append(f"_ray_pkg_{sha256(archive).hexdigest()[:32]}.zip")
                self._retry(self._upload, names[-1], archive)
            yield [f"gcs://{name}" for name in names]
        finally:
            finished.set()

    def start(self, job_id: str, **job: object) -> None:
        """At most once: every attempt has the same id, and Ray refuses an id that it has."""

        def attempt() -> None:
            try:
                self._json("POST", "/api/jobs/", json.dumps({"submission_id": job_id, **job}))
            except ToolError as error:
                try:
                    self.info(job_id)  # the job may have started, with only the response lost
                except NotFoundError:
                    raise error from None

        self._retry(attempt)

    def info(self, job_id: str) -> JobInfo:
        return dict(self._retry(self._json, "GET", f"/api/jobs/{job_id}"))

    def log(self, job_id: str, *, retry: bool) -> str:
        read = partial(self._json, "GET", f"/api/jobs/{job_id}/logs")
        return str((self._retry(read) if retry else read())["logs"])

    def stop(self, job_id: str) -> None:
        self._retry(self._json, "POST", f"/api/jobs/{job_id}/stop")

    def download(self, node_id: str, name: str) -> bytes:
        """A file in a node's log folder."""
        query = {"node_id": node_id, "filename": name, "lines": -1, "timeout": _DOWNLOAD_SECONDS}
        return self._retry(self._request, "GET", f"/api/v0/logs/file?{urlencode(query)}")

    def _pin(self, name: str) -> None:
        """Asking for a package pins it, even one that is not there yet."""
        self._request("GET", f"/api/packages/gcs/{name}")

    def _upload(self, name: str, archive: bytes) -> None:
        try:
            self._pin(name)
        except NotFoundError:
            self._request("PUT", f"/api/packages/gcs/{name}", archive)

    def _retry(self, call: Callable[..., Answer], *arguments: object) -> Answer:
        first_failure, pause = None, _FIRST_PAUSE_SECONDS
        while True:
            try:
                return call(*arguments)
            except TransientError as error:
                if first_failure is None:
                    first_failure = time.monotonic()
                    tell(f"{error} (trying again)")
                patience = _RETRY_SECONDS if self._has_answered else _FIRST_RETRY_SECONDS
                if time.monotonic() - first_failure > patience:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _json(self, method: str, path: str, body: str = "") -> Any:
        content = self._request(method, path, body.encode())
        try:
            return json.loads(content)
        except ValueError:
            raise ToolError(f"{self.address} does not answer as Ray's Jobs API does.") from None

    def _request(self, method: str, path: str, body: bytes = b"") -> bytes:
        try:
            status, content = self._exchange(method, path, body)
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise TransientError(f"Cannot reach Ray at {self.address}: {reason}") from None
        self._has_answered = True
        if status < HTTPStatus.MULTIPLE_CHOICES:
            return content
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise ToolError(f"Ray at {self.address} refused access. {TOKEN_HELP}")
        last_line = content.decode(errors="replace").strip().rpartition("\n")[2]
        message = f"Ray at {self.address} answered {status}: {last_line}"
        if status == HTTPStatus.NOT_FOUND or _NO_SUCH_FILE in last_line:
            raise NotFoundError(message)
        raise (TransientError if status in _TRANSIENT_STATUSES else ToolError)(message)

    def _exchange(self, method: str, path: str, body: bytes) -> tuple[int, bytes]:
        request = Request(self.address + path, method=method)
        if body:
            # As a stream, so that the timeout applies to each block and not to the whole upload.
            request.data = io.BytesIO(body)
            request.add_header("Content-Length", str(len(body)))
        for name, value in self._headers.items():
            request.add_unredirected_header(name, value)  # a redirect may lead to another host
        try:
            response = urlopen(request, timeout=_SILENCE_SECONDS)
        except HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read()
