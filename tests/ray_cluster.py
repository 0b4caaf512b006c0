"""A real Ray cluster on test hosts that have only Ray and Python, and share no writable folder."""

import json
import secrets
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile

from cqbench.core.digests import digest
from cqbench.core.paths import home
from cqbench.toolchain.install import build_once
from cqbench.toolchain.shipping import copy_package
from tests.support import ROOT

# A busy machine must not pass for a broken one.
_PATIENT = {
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": 240,
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": 240,
    "RAY_agent_register_timeout_ms": 240_000,
    "RAY_enable_worker_prestart": 0,
    "RAY_health_check_initial_delay_ms": 60_000,
    "RAY_health_check_period_ms": 1500,
    "RAY_worker_register_timeout_seconds": 240,
}
_GET = """
import os, sys, urllib.request as web
token = {"Authorization": "Bearer " + os.environ["RAY_AUTH_TOKEN"]}
print(web.urlopen(web.Request(sys.argv[1], headers=token)).read().decode())
"""


def prepare_nodes(scratch):
    """The nodes have no network, so what they would install for themselves is installed here."""
    ray = f"ray[default]=={version('ray')}"
    prefix = (home() / "tools").resolve() / f"only-ray-{digest(ray, sys.version)[:10]}"
    commands = [[sys.executable, "-m", "venv", prefix], [prefix / "bin/pip", "install", ray]]
    build_once("only-ray", prefix, commands, lambda: None)
    copy_package(scratch)
    provide = "from cqbench.toolchain.shipping import *; provide_libraries(); import pyarrow"
    subprocess.run([prefix / "bin/python", "-E", "-c", provide], cwd=scratch, check=True)
    return prefix / "bin"


class Cluster:
    def __init__(self, network, scratch):
        self._network = network
        self._programs = prepare_nodes(scratch)
        self._hidden = [ROOT, Path("/tmp"), Path("/dev/shm")]
        self.access = {"RAY_AUTH_TOKEN": secrets.token_hex(32)}  # Ray asks for it by default
        self.head = self._node()
        self.address = f"{self.head.address}:6379"
        self.url = f"http://{self.head.address}:8265"
        self._start(self.head, 0, "--head", f"--dashboard-host={self.head.address}")
        self.workers = [self.add_worker(), self.add_worker()]

    def add_worker(self):
        node = self._node()
        self._start(node, 1, f"--address={self.address}")
        return node

    def join(self, desk, temporary):
        """Make a user's machine a node without CPUs, so that a driver can run on it."""
        ray = [sys.executable, "-m", "ray.scripts.scripts"]
        self._start(desk, 0, f"--address={self.address}", f"--temp-dir={temporary}", ray=ray)

    def state(self, kind):
        return self._get(f"/api/v0/{kind}?detail=1&limit=1000")["data"]["result"]["result"]

    def jobs(self):
        return self._get("/api/jobs/")

    def require_package(self, uri):
        path = f"/api/packages/{uri.replace('://', '/')}"
        self.head.run("python", "-c", _GET, self.url + path)

    def _node(self):
        path = f"{self._programs}:/usr/sbin:/usr/bin:/sbin:/bin"
        return self._network.host(self._hidden, **self.access, PATH=path)

    def _start(self, node, cpus, *flags, ray=("ray",)):
        command = [
            *(*ray, "start", *flags, f"--node-ip-address={node.address}"),
            *(f"--num-cpus={cpus}", "--num-gpus=0", f"--memory={2 << 30}"),
            *(f"--object-store-memory={100 << 20}", "--disable-usage-stats"),
        ]
        for _ in range(4):  # Ray gives a node 30 seconds, which no setting extends
            with TemporaryFile("w+") as log:
                status = node.start(*command, env=_PATIENT, output=log).wait()
                log.seek(0)
                said = log.read()
            if "timed out during startup" not in said:
                break
        assert status == 0, said

    def _get(self, path):
        return json.loads(self.head.run("python", "-c", _GET, self.url + path).stdout)
