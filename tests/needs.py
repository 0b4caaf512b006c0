"""Skips a test that needs what this machine lacks. Under CI=true, the test fails instead."""

import os
import subprocess
from contextlib import suppress

import pytest

from perf.reference_data import PUBLIC, data_folder


def lack(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def reference(name):
    """The path of a file or folder of the reference data."""
    data = data_folder()
    public = [each for each in PUBLIC.digests if f"{each}/".startswith(f"{name}/")]
    if not all((data / each).exists() for each in public or [name]):
        remedy = "`make reference-data` gets it" if public else "it has no public source"
        lack(f"no {name} in {data}: {remedy}")
    return data / name


def require_namespace(*command):
    """Skip unless this command works, which needs root."""
    with suppress(FileNotFoundError):
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return
    lack("no namespaces: run as root, with util-linux and iproute2 installed")
