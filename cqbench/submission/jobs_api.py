"""The few calls of Ray's Jobs REST API that a submission needs."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any, BinaryIO
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from cqbench.core.errors import InputError, ToolError

JobInfo = dict[str, Any]

_TIMEOUT_SECONDS = 120
_TOKEN_HELP = (
    "If it uses tokens, set RAY_AUTH_MODE=token and put its token in RAY_AUTH_TOKEN; "
    "if not, unset RAY_AUTH_MODE."
)


class UnreachableError(ToolError):
    """There was no answer, which may pass."""


class JobsApi:
    def __init__(self, address: str) -> None:
        if not address.startswith(("http://", "https://")):
            raise InputError(
                f"{address} is not the address of Ray's Jobs API. Give --address http://HEAD:8265."
            )
        self.address = address.rstrip("/")
        self._token = _token()

    def jobs(self) -> list[JobInfo]:
        return list(self._json("GET", "/api/jobs/"))

    def upload(self, archive: bytes) -> str:
        """The URI by which a runtime environment names this zip file."""
        name = f"_ray_pkg_{sha256(archive).hexdigest()[:32]}.zip"
        with self._request("PUT", f"/api/packages/gcs/{name}", archive):
            return f"gcs://{name}"

    def start(self, **job: object) -> None:
        self._json("POST", "/api/jobs/", json.dumps(job).encode())

    def info(self, job_id: str) -> JobInfo:
        return dict(self._json("GET", f"/api/jobs/{job_id}"))

    def log(self, job_id: str) -> str:
        return str(self._json("GET", f"/api/jobs/{job_id}/logs")["logs"])

    def stop(self, job_id: str) -> None:
        self._json("POST", f"/api/jobs/{job_id}/stop")

    def download(self, node_id: str, name: str, target: BinaryIO) -> None:
        """Copy a file from a node's log folder."""
        query = urlencode({"node_id": node_id, "filename": name, "lines": -1})
        with self._request("GET", f"/api/v0/logs/file?{query}") as response:
            shutil.copyfileobj(response, target)

    def _json(self, method: str, path: str, body: bytes | None = None) -> Any:
        with self._request(method, path, body) as response:
            content = response.read()
        try:
            return json.loads(content)
        except ValueError:
            raise ToolError(f"{self.address} does not answer as Ray's Jobs API does.") from None

    @contextmanager
    def _request(self, method: str, path: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        try:
            request = Request(self.address + path, body, method=method)
            if self._token:
                request.add_unredirected_header("Authorization", f"Bearer {self._token}")
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                yield response
        except HTTPError as error:
            if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise ToolError(f"Ray at {self.address} refused access. {_TOKEN_HELP}") from None
            last_line = error.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ToolError(f"Ray at {self.address} answered {error.code}: {last_line}") from None
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise UnreachableError(f"Cannot reach Ray at {self.address}: {reason}") from None


def _token() -> str | None:
    """From where Ray's own client takes it."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() != "token":
        return None
    file = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    token = os.environ.get("RAY_AUTH_TOKEN") or (file.read_text() if file.is_file() else "")
    if len(token.split()) != 1:
        raise InputError(
            f"RAY_AUTH_MODE is `token`, but neither RAY_AUTH_TOKEN nor {file} holds one."
        )
    return token.strip()
