"""Runs a command as a Ray job, follows its log, and fetches its results: `submit` and `suites`."""

import hashlib
import os
import secrets
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from cqbench.core.digests import digest
from cqbench.core.errors import InputError, ToolError
from cqbench.core.locations import Location
from cqbench.core.terminal import printable, tell
from cqbench.store.transaction import Transaction, transaction
from cqbench.submission import job
from cqbench.submission.jobs_api import JobInfo, JobsApi, NotFoundError, TransientError
from cqbench.submission.parcel import UPLOADED, Parcel, pieces, zipped
from cqbench.toolchain.shipping import PACKAGE_URI, shipped_package

_UNDER_WAY = ("PENDING", "RUNNING")
_POLL_SECONDS = 1
_STOP_SECONDS = 30  # for a stopped job to save its progress
_DOWNLOAD_ATTEMPTS = 3


def submit(address: str, parcel: Parcel, variables: Iterable[str]) -> int:
    """The job's exit status. `variables` name the part of this environment that it gets."""
    api, environment = JobsApi(address), _environment(variables)
    api.jobs()  # so that a wrong address or token is refused before a store is made
    with transaction(parcel.store) if parcel.store else nullcontext() as change:
        running = _Job(api, change)
        try:
            running.start(parcel, environment)
            info = running.follow()
        except KeyboardInterrupt:
            running.stop()
            raise
        except TransientError as error:
            if not running.id:
                raise
            raise ToolError(
                f"{error}\nJob {running.id} may still be running. Run the same command again to "
                "follow it."
            ) from None
        running.collect(info)
        if info["status"] == "SUCCEEDED":
            return 0
        status = int(info.get("driver_exit_code") or 0)
        if status <= 0:
            raise ToolError(f"Job {running.id} ended early: {info['message']}")
        return status


def _environment(variables: Iterable[str]) -> dict[str, str]:
    if any(name not in os.environ for name in variables):
        raise InputError("--env takes the name of a variable that is set here, without its value.")
    return {name: os.environ[name] for name in variables}


class _Job:
    def __init__(self, api: JobsApi, change: Transaction | None) -> None:
        self._api = api
        self._change = change  # of a local store
        self.id = ""  # set from the moment that the cluster may have the job
        self._lines_shown = 0

    def start(self, parcel: Parcel, environment: Mapping[str, str]) -> None:
        """Start a new job, unless one is doing this very work already."""
        package = zipped(shipped_package())
        with TemporaryFile() as packed:
            parcel.write(packed, self._change)
            size = packed.tell()
            packed.seek(0)
            contents = hashlib.file_digest(packed, "sha256"), hashlib.sha256(package)
            label = {"cqbench": digest([each.hexdigest() for each in contents], environment)}
            for other in self._api.jobs():
                if other["status"] in _UNDER_WAY and other["metadata"] == label:
                    self.id = other["submission_id"]
                    tell(f"Job {self.id} is already running this work. Following it.")
                    return
            tell(f"Uploading {(size + len(package)) / 1e6:,.1f} MB to {self._api.address}.")
            with self._api.uploaded(chain([package], pieces(packed))) as modules:
                self.id = f"cqbench-{secrets.token_hex(6)}"
                self._api.start(
                    self.id,
                    entrypoint=f"exec python -P -m {job.__name__} {self.id}",
                    metadata=label,
                    runtime_env=self._runtime_environment(modules, environment),
                )
        tell(f"Submitted job {self.id}.")

    def follow(self) -> JobInfo:
        """Show the log as it grows, until the job ends."""
        while (info := self._api.info(self.id))["status"] in _UNDER_WAY:
            with suppress(ToolError):  # the next poll shows what this one missed
                self._show_log(retry=False)
            time.sleep(_POLL_SECONDS)
        try:
            self._show_log(retry=True)
        except ToolError as error:
            tell(f"Cannot show the end of the job's log. {error}")
        return info

    def stop(self) -> None:
        """Stop the job, and fetch the progress that it has saved."""
        if not self.id:
            return
        tell("Stopping the job.")
        try:
            self._api.stop(self.id)
            self.collect(self.follow())
        except ToolError as error:
            tell(f"{error}\nCheck that job {self.id} has ended: ray job status {self.id}")

    def collect(self, info: JobInfo) -> None:
        """Take what the job added to its copy of a local store, and print what it printed."""
        if info["status"] != "SUCCEEDED" and not info.get("driver_node_id"):  # it never started
            return
        with TemporaryDirectory() as folder:
            try:
                self._extract_reply(info["driver_node_id"], folder)
            except ToolError as error:
                message = f"Cannot fetch the results of job {self.id}. {error}"
                if info["status"] == "SUCCEEDED":
                    raise ToolError(f"{message}\nRun the same command again.") from None
                if not isinstance(error, NotFoundError):  # a job that was killed leaves none
                    tell(message)
                return
            if self._change:
                removed = Path(folder, job.REMOVED).read_text("utf-8").splitlines()
                self._change.apply_remote_changes(Location.of(folder) / job.STORE_FOLDER, removed)
            sys.stdout.write(printable(Path(folder, job.OUTPUT).read_text("utf-8")))

    def _runtime_environment(
        self, modules: list[str], environment: Mapping[str, str]
    ) -> dict[str, object]:
        own = {
            PACKAGE_URI: modules[0],
            "RAY_JOB_STOP_WAIT_TIME_S": str(_STOP_SECONDS),
            # Ray repeats a failed setup's error for ten minutes to any job with equal settings.
            "CQBENCH_JOB_ID": self.id,
        }
        return {
            "py_modules": modules,
            "env_vars": {**environment, **own},
            "config": {"eager_install": False},  # keeps every node from fetching the inputs
        }

    def _extract_reply(self, node_id: str, folder: str) -> None:
        # A proxy can pass on a download that was cut off as if it were whole.
        for _ in range(_DOWNLOAD_ATTEMPTS):
            with TemporaryFile() as packed, suppress(BadZipFile):
                self._download_reply(node_id, packed)
                with ZipFile(packed) as reply:
                    reply.extractall(folder)
                return
        raise ToolError(f"They arrived damaged {_DOWNLOAD_ATTEMPTS} times.")

    def _download_reply(self, node_id: str, target: BinaryIO) -> None:
        for number in count():
            piece = self._api.download(node_id, job.reply_name(self.id, number))
            target.write(piece)
            if len(piece) != job.REPLY_PIECE_BYTES:
                return

    def _show_log(self, *, retry: bool) -> None:
        *lines, _unfinished = self._api.log(self.id, retry=retry).split("\n")
        for line in lines[self._lines_shown :]:
            tell(line.replace(f"{UPLOADED}/", "/"))
        self._lines_shown = max(self._lines_shown, len(lines))
