"""Downloads a release. It appears whole, with every digest checked, or not at all."""

import shutil
import time
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from filelock import FileLock

from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.locations import Location
from cqbench.core.paths import fetched
from cqbench.core.terminal import tell
from cqbench.inputs.releases import Release, has_digest

_ATTEMPTS = 4
_PAUSE_SECONDS = 1.0
_TIMEOUT_SECONDS = 60


class _WrongSourceError(Exception):
    """Trying this source again would not help."""


def fetch(source: str | None, release: Release, *, overwrite: bool = False) -> Path:
    files, folder = release.digests, fetched(release.name)
    partial = folder.with_name(f".{folder.name}.partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        wanted = [name for name in files if not _is_right(folder / name, files[name])]
        if wanted and folder.exists() and not overwrite:
            raise InputError(
                f"{folder} differs from the release in {', '.join(wanted)}. "
                "Add --overwrite to get these files again."
            )
        for number, name in enumerate(wanted, 1):
            if not _is_right(partial / name, files[name]):
                tell(f"Fetching {name} ({number} of {len(wanted)})")
                origin = f"{source.rstrip('/')}/{name}" if source else release.urls[name]
                try:
                    _get(origin, partial / name, files[name])
                except _WrongSourceError as error:
                    remedy = f"Give --source a mirror or {release.local_source}."
                    raise InputError(f"{error}. {remedy}") from None
        if folder.exists():
            for name in wanted:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).replace(folder / name)
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.rename(folder)
    return folder


def _is_right(file: Path, digest: str) -> bool:
    return has_digest(Location.of(file), digest)


def _get(origin: str, file: Path, digest: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if origin.startswith(("http://", "https://")):
        resumed = file.exists()
        _download(origin, file)
        if resumed and not _is_right(file, digest):  # the fault may lie in the part that was kept
            file.unlink()
            _download(origin, file)
    elif (original := Location.of(origin)).exists():
        with original.open(decompress=False) as stream, file.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    else:
        raise _WrongSourceError(f"{origin}: no such file")
    if not _is_right(file, digest):
        file.unlink()
        raise _WrongSourceError(f"{origin} has the wrong digest, and was discarded")


def _download(url: str, file: Path) -> None:
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt * _PAUSE_SECONDS)
        try:
            return _append_rest(url, file)
        except HTTPError as error:
            error.close()
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                file.unlink(missing_ok=True)
            elif error.code < 500 and error.code != HTTPStatus.TOO_MANY_REQUESTS:
                raise _WrongSourceError(f"{url}: {error}") from None
            trouble = str(error)
        except IncompleteRead:
            trouble = "the reply was cut off"
        except ValueError as error:
            raise _WrongSourceError(f"{url} is not a URL ({error})") from None
        except (OSError, HTTPException) as error:
            trouble = str(getattr(error, "reason", error))
    raise CqbenchError(
        f"{url} could not be downloaded: {trouble}. Run the same command again to resume, or give "
        "--source a mirror or a checkout."
    )


def _append_rest(url: str, file: Path) -> None:
    held = file.stat().st_size if file.exists() else 0
    request = Request(url, headers={"Range": f"bytes={held}-"} if held else {})
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
        with file.open("ab" if reply.status == HTTPStatus.PARTIAL_CONTENT else "wb") as copy:
            shutil.copyfileobj(reply, copy)
        if reply.length:  # http.client takes a body that ends early for a whole one
            raise IncompleteRead(b"", reply.length)
