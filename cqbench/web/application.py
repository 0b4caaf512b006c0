"""Makes a FastAPI application that is safe by default, for a job to add its routes to."""

import base64
import re
import secrets
from contextlib import suppress
from ipaddress import ip_address

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from cqbench import __version__
from cqbench.core.errors import CqbenchError, InputError

_HEALTH = "/health"
_HOST = re.compile(r"(\[[0-9a-fA-F:]+\]|[^:]+)(?::\d*)?")


def application(
    title: str, token: str | None, max_body_bytes: int, *, described: bool = True
) -> FastAPI:
    """It sends no telemetry. If `described`, its OpenAPI page loads nothing from outside."""
    app = FastAPIOffline(
        title=title,
        version=__version__,
        docs_url="/docs" if described else None,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={CqbenchError: _explained, RequestValidationError: _explained},
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body_bytes)
    app.add_middleware(_Guard, token=token)

    @app.get(_HEALTH)
    async def health() -> dict[str, str]:
        """Answers as soon as the server is ready, and needs no token."""
        return {"status": "ok"}

    return app


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


class _Guard:
    """Without a token, only loopback's names are answered, so that no web page can pass for it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_guarded = scope["type"] == "http" and scope["path"] != _HEALTH
        refusal = self._refusal(Request(scope)) if is_guarded else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        if self._token is None:
            # Not `request.url`, which has the server's own address if the header is malformed.
            host = _HOST.fullmatch(request.headers.get("Host", ""))
            if host and is_loopback(host[1].strip("[]").lower()):
                return None
            return JSONResponse({"detail": "Ask for this server as localhost or 127.0.0.1."}, 421)
        if secrets.compare_digest(_token_in(request), self._token.encode()):
            return None
        detail = "Give the server's token, as CQBENCH_TOKEN or in the Authorization header."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="cqbench"'})


def _token_in(request: Request) -> bytes:
    """A bearer token, or else a password: a browser and OpenRLHF can send only that."""
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1")


async def _explained(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # FastAPI's own answer repeats the whole body
        first = error.errors()[0]
        error = InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    detail = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, 422 if isinstance(error, InputError) else 500)
