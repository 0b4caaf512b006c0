"""Runs a command as a Ray job, follows its log, and brings its results home."""

import hashlib
import os
import secrets
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from zipfile import BadZipFile, ZipFile

from cqbench.core.digests import digest
from cqbench.core.errors import InputError, ToolError
from cqbench.core.locations import Location
from cqbench.core.terminal import printable, tell
from cqbench.store import writer
from cqbench.submission import job
from cqbench.submission.jobs_api import JobInfo, JobsApi, UnreachableError
from cqbench.submission.parcel import UPLOADED, Parcel, pieces, zipped
from cqbench.toolchain.shipping import PACKAGE_URI, shipped_package

_UNDER_WAY = ("PENDING", "RUNNING")
_POLL_SECONDS = 1
_PATIENCE_SECONDS = 60  # with a cluster that has stopped answering
_STOP_SECONDS = 30  # for a stopped job to save its progress


def submit(address: str, parcel: Parcel, variables: Iterable[str]) -> int:
    """The job's exit status. `variables` name the part of this environment that it gets."""
    api, environment = JobsApi(address), _environment(variables)
    under_way = [each for each in api.jobs() if each["status"] in _UNDER_WAY]
    with writer.writing(parcel.store) if parcel.store else nullcontext():
        running = _Job(api, _start(api, parcel, environment, under_way))
        try:
            info = running.follow()
        except KeyboardInterrupt:
            tell("Stopping the job.")
            with suppress(ToolError):
                api.stop(running.id)
                running.collect(running.follow(), parcel.store)
            raise
        status = info.get("driver_exit_code") or 0
        if info["status"] == "SUCCEEDED":
            running.collect(info, parcel.store)
            return 0
        with suppress(ToolError):  # it may not have lived to reply
            running.collect(info, parcel.store)
        if status <= 0:
            raise ToolError(f"Job {running.id} ended early: {info['message']}")
        return int(status)


def _environment(variables: Iterable[str]) -> dict[str, str]:
    if any(name not in os.environ for name in variables):
        raise InputError("--env takes the name of a variable that is set here, without its value.")
    return {name: os.environ[name] for name in variables}


def _start(
    api: JobsApi, parcel: Parcel, environment: Mapping[str, str], under_way: list[JobInfo]
) -> str:
    """The id of a new job, or of one that is doing this very work already."""
    package = zipped(shipped_package())
    with TemporaryFile() as packed:
        parcel.write(packed)
        size = packed.tell()
        packed.seek(0)
        contents = hashlib.file_digest(packed, "sha256"), hashlib.sha256(package)
        label = {"cqbench": digest([each.hexdigest() for each in contents])}
        if same := [each["submission_id"] for each in under_way if each["metadata"] == label]:
            tell(f"Job {same[0]} is already running this work. Following it.")
            return str(same[0])
        tell(f"Uploading {(size + len(package)) / 1e6:,.1f} MB to {api.address}.")
        modules = [api.upload(package), *map(api.upload, pieces(packed))]
    job_id = f"cqbench-{secrets.token_hex(6)}"
    own = {PACKAGE_URI: modules[0], "RAY_JOB_STOP_WAIT_TIME_S": str(_STOP_SECONDS)}
    api.start(
        submission_id=job_id,
        entrypoint=f"exec python -P -m {job.__name__} {job_id}",
        metadata=label,
        runtime_env={
            "py_modules": modules,
            "env_vars": {**environment, **own},
            "config": {"eager_install": False},  # or every node would fetch the inputs
        },
    )
    tell(f"Submitted job {job_id}.")
    return job_id


class _Job:
    def __init__(self, api: JobsApi, job_id: str) -> None:
        self._api = api
        self.id = job_id
        self._lines_shown = 0

    def follow(self) -> JobInfo:
        """Show the log as it grows, until the job ends."""
        heard_at = time.monotonic()
        while True:
            try:
                info = self._api.info(self.id)
                self._show_log()
                if info["status"] not in _UNDER_WAY:
                    return info
                heard_at = time.monotonic()
            except UnreachableError as error:
                if time.monotonic() - heard_at > _PATIENCE_SECONDS:
                    raise ToolError(
                        f"{error}\nJob {self.id} may still be running. Run the same command again "
                        "to follow it."
                    ) from None
            time.sleep(_POLL_SECONDS)

    def collect(self, info: JobInfo, store: Location | None) -> None:
        """Take what the job added to its copy of a local store, and print what it printed."""
        with TemporaryFile() as packed, TemporaryDirectory() as folder:
            self._api.download(info["driver_node_id"], job.reply_name(self.id), packed)
            try:
                with ZipFile(packed) as reply:
                    reply.extractall(folder)
            except BadZipFile:
                raise ToolError(
                    f"The results of job {self.id} arrived damaged. Run the same command again."
                ) from None
            if store:
                writer.adopt(store, Location.of(folder) / job.STORE)
            sys.stdout.write(printable(Path(folder, job.OUTPUT).read_text("utf-8")))

    def _show_log(self) -> None:
        *lines, _unfinished = self._api.log(self.id).split("\n")
        for line in lines[self._lines_shown :]:
            tell(line.replace(f"{UPLOADED}/", "/"))
        self._lines_shown = max(self._lines_shown, len(lines))
