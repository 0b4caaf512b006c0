"""Connects `Location` to the S3 server that AWS's own tools would use."""

import configparser
import os
import posixpath
import re
import threading
from collections.abc import Mapping
from functools import cache

from pyarrow import fs

from cqbench.core.errors import InputError

_METADATA_SWITCH = "AWS_EC2_METADATA_DISABLED"
_connecting = threading.Lock()


def checked_path(path: str) -> str:
    """The BUCKET/KEY of a URI. The error does not repeat it, since it may hold a secret."""
    if not re.fullmatch(r"[\w.-]+(/.*)?", path):
        raise InputError(
            "An S3 URI is s3://BUCKET/KEY. Credentials go in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, and another server in AWS_ENDPOINT_URL."
        )
    return posixpath.normpath(path)


def filesystem() -> fs.FileSystem:
    """`FileSystem.from_uri` will not do: it asks AWS about a bucket that may be elsewhere."""
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    with _connecting:
        return _connect(settings, endpoint())


def endpoint() -> str | None:
    """The server, in the order of AWS's tools. Arrow reads a profile's keys, but not its server."""
    config = _read_ini("AWS_CONFIG_FILE", "~/.aws/config")
    credentials = _read_ini("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")
    name = _variable("AWS_DEFAULT_PROFILE", "AWS_PROFILE") or "default"
    profile = {
        **config.get("default" if name == "default" else "", {}),
        **config.get(f"profile {name}", {}),
        **credentials.get(name, {}),
    }
    ignored = _variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")
    if (ignored or profile.get("ignore_configured_endpoint_urls", "")).lower() == "true":
        return None
    of_service = config.get(f"services {profile.get('services')}", {}).get("s3", "")
    nested = re.search(r"^endpoint_url\s*=\s*(\S+)", of_service, re.MULTILINE)
    in_profile = nested[1] if nested else profile.get("endpoint_url")
    return _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or in_profile


def file_type(filesystem: fs.FileSystem, path: str) -> fs.FileType:
    """Keys that are limited to a prefix may list it, but not ask about it or its bucket."""
    try:
        return filesystem.get_file_info(path).type
    except OSError as error:
        if not is_denied(error):
            raise
    listing = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
    return fs.FileType.Directory if listing else fs.FileType.NotFound


def is_denied(error: OSError) -> bool:
    return "ACCESS_DENIED" in str(error)


@cache
def _connect(_settings: frozenset[tuple[str, str]], server: str | None) -> fs.FileSystem:
    # Unless this is set while it connects, the AWS library asks the cloud metadata address for
    # keys. `putenv` leaves `os.environ` alone, so the caller's boto3 keeps its instance role.
    by_default = _METADATA_SWITCH not in os.environ
    if by_default:
        os.putenv(_METADATA_SWITCH, "true")
    try:
        return fs.S3FileSystem(
            endpoint_override=server,
            region=_variable("AWS_REGION", "AWS_DEFAULT_REGION"),
            allow_delayed_open=True,
            connect_timeout=5,
            request_timeout=30,  # by default, three silent seconds would end a run
        )
    finally:
        if by_default:
            os.unsetenv(_METADATA_SWITCH)


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _read_ini(variable: str, default: str) -> dict[str, Mapping[str, str]]:
    path = os.path.expanduser(_variable(variable) or default)  # noqa: PTH111 (Path's can raise)
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(path, "utf-8-sig")
    except (configparser.Error, UnicodeDecodeError):
        # The parser's own message would quote the line, which may hold a secret.
        raise InputError(f"{path} is not a valid AWS settings file. Mend it.") from None
    return {" ".join(section.split()): parser[section] for section in parser.sections()}
