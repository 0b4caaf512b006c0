"""Finds the token and the headers that `ray job` would send, for the calls in `jobs_api`.

Ray's own loader is compiled into Ray, which the submitting machine need not have.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from cqbench.core.errors import InputError

TOKEN_HELP = (
    "Put the cluster's token in RAY_AUTH_TOKEN or ~/.ray/auth_token; `ray get-auth-token` on the "
    "head prints it. For a cluster without token authentication, set RAY_AUTH_MODE=disabled."
)
_SERVICE_ACCOUNT_TOKEN = Path("/var/run/secrets/ray.io/serviceaccount/token")


def request_headers() -> dict[str, str]:
    headers = _users_headers()
    if "authorization" not in headers and (token := _token()):
        headers["authorization"] = f"Bearer {token}"
    if not all(text.isascii() and text.isprintable() for text in [*headers, *headers.values()]):
        # The message must not quote the value, which is a secret.
        raise InputError("Ray's token, and each of RAY_JOB_HEADERS, must be one line of ASCII.")
    return headers


def _users_headers() -> dict[str, str]:
    with suppress(ValueError):
        given = json.loads(os.environ.get("RAY_JOB_HEADERS") or "{}")
        if isinstance(given, dict) and all(isinstance(value, str) for value in given.values()):
            return {name.lower(): value for name, value in given.items()}
    raise InputError('RAY_JOB_HEADERS must be a JSON object of strings, as in {"NAME": "VALUE"}.')


def _token() -> str:
    """Empty if there is none to send. A cluster without authentication refuses every token."""
    mode = os.environ.get("RAY_AUTH_MODE", "token")
    if mode.lower() == "disabled":
        return ""
    if mode.lower() != "token":
        raise InputError(f"RAY_AUTH_MODE is `{mode}`. Set it to `token` or `disabled`.")
    token = _find_token()
    if not token and "RAY_AUTH_MODE" in os.environ:
        raise InputError(f"RAY_AUTH_MODE is `token`, but there is no token. {TOKEN_HELP}")
    return token


def _find_token() -> str:
    if token := os.environ.get("RAY_AUTH_TOKEN"):
        return token.strip()
    if path := os.environ.get("RAY_AUTH_TOKEN_PATH"):
        if token := _first_line(Path(path)):
            return token
        raise InputError(f"Cannot read a token from {path}. Check RAY_AUTH_TOKEN_PATH.")
    in_kubernetes = os.environ.get("RAY_ENABLE_K8S_TOKEN_AUTH", "").lower() in ("true", "1")
    if in_kubernetes and (token := _first_line(_SERVICE_ACCOUNT_TOKEN)):
        return token
    home = os.environ.get("USERPROFILE" if os.name == "nt" else "HOME")
    return _first_line(Path(home, ".ray", "auth_token")) if home else ""


def _first_line(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace").strip().partition("\n")[0].strip()
    except OSError:
        return ""
