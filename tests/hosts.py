"""Test hosts: namespaces on one bridge, with no route to anything else."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from cqbench.core.paths import home
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure
from tests.needs import require_namespace
from tests.support import PATIENCE_SECONDS, ROOT

SEAWEEDFS = Environment("seaweedfs", ("seaweedfs=4.18",))
TABLES = ("samples", "verdicts", "findings", "resamples", "leaderboard")
_GUARDS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_REGION": "us-east-1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def finish(process, status=0):
    """What the process printed, once it has ended with this status."""
    stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == status, stderr
    assert "Traceback" not in stderr
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


class Host:
    """It has its own process ids, so all that runs on it ends with its first process."""

    def __init__(self, folder, hidden, variables):
        self.address = None
        self.variables = {
            **_GUARDS,
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "TMPDIR": "/tmp" if hidden else folder,
            "CQBENCH_HOME": folder / "cqbench",
            **variables,
        }
        script = [
            *(["mount", "-t", "tmpfs", "none", each] for each in hidden if each.exists()),
            ["mkdir", "-p", folder / "cqbench"],
            ["ln", "-s", (home() / "tools").resolve(), folder / "cqbench/tools"],
            # Without this file, a Ray head asks the cloud metadata address where it is.
            ["sh", "-c", 'echo {} > "$0"', folder / "ray_bootstrap_config.yaml"],
            ["ip", "link", "set", "lo", "up"],
            ["echo", "ready"],
            ["cat"],
            ["true"],  # so that the shell stays, and reaps orphans
        ]
        self._first = subprocess.Popen(
            [*_UNSHARE, "bash", "-ec", "\n".join(shlex.join(map(str, line)) for line in script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
        )
        assert self._first.stdout.readline() == b"ready\n"
        self.pid = self._first.pid

    def start(self, *command, env=None, output=subprocess.PIPE):
        spaces = [f"--target={self.pid}", "-n", "-m", f"--pid=/proc/{self.pid}/ns/pid_for_children"]
        return subprocess.Popen(
            [shutil.which("nsenter"), *spaces, *map(str, command)],
            env={name: str(value) for name, value in (self.variables | (env or {})).items()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            text=True,
        )

    def run(self, *command, status=0, env=None):
        return finish(self.start(*command, env=env), status)

    def kill(self):
        if self._first.returncode is None:
            self._first.kill()
            self._first.communicate()


class Network:
    def __init__(self, folder):
        self._folder = folder
        self._hosts = [Host(folder / "switch", [], {})]
        self._ip("link add bridge0 up type bridge")

    def host(self, hidden=(), **variables):
        """It sees an empty folder of its own in place of each of `hidden`."""
        number = len(self._hosts)
        host = Host(self._folder / f"host{number}", hidden, variables)
        self._hosts.append(host)
        host.address = f"10.213.0.{number}"
        self._ip(f"link add port{number} type veth peer name eth0 netns {host.pid}")
        self._ip(f"link set port{number} master bridge0 up")
        host.run("ip", "address", "add", f"{host.address}/24", "dev", "eth0")
        host.run("ip", "link", "set", "eth0", "up")
        assert host.run("ip", "route", "show", "default").stdout == ""
        return host

    def desk(self, **variables):
        """A user's machine, which has this checkout."""
        return self.host(PYTHONPATH=ROOT, **variables)

    def s3(self):
        """Start a server with the bucket `bench`. Returns the variables that lead to it."""
        host = self.host([Path("/tmp")])  # or two servers would meet at their sockets there
        folder = host.variables["HOME"]
        keys = {"accessKey": "tester", "secretKey": "only-for-tests"}
        identity = {"name": "tester", "credentials": [keys], "actions": ["Admin"]}
        limited = {
            "name": "team",
            "credentials": [keys | {"accessKey": "team"}],
            "actions": [f"{action}:bench/team/*" for action in ("Read", "Write", "List")],
        }
        settings = json.dumps({"identities": [identity, limited]})
        host.run("sh", "-c", 'echo "$0" > "$1"', settings, folder / "s3.json")
        host.start(
            ensure(SEAWEEDFS).prefix.resolve() / "bin/weed",
            *("server", f"-dir={folder}", f"-ip={host.address}", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.raftHashicorp"),
            *("-s3", f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0"),
            output=subprocess.DEVNULL,
        )
        variables = {
            "AWS_ENDPOINT_URL": f"http://{host.address}:8333",
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        }
        self.host().run(sys.executable, "-c", _CREATE_BUCKET, env=variables)
        return variables

    def close(self):
        for host in self._hosts:
            host.kill()

    def _ip(self, words):
        switch = f"--target={self._hosts[0].pid}"
        subprocess.run(["nsenter", switch, "-n", "ip", *words.split()], check=True)


_CREATE_BUCKET = """
import os, time
from pyarrow import fs
s3 = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
for attempts_left in reversed(range(200)):
    try:
        s3.create_dir("bench")
        with s3.open_output_stream("bench/ready") as file:
            file.write(b"ready")
        break
    except OSError:
        if not attempts_left:
            raise
        time.sleep(0.5)
"""
_PRINT_ROWS = """
import json, sys, cqbench
with cqbench.open_store(sys.argv[1]) as store:
    rows = {table: sorted(map(repr, store.table(table).to_pylist())) for table in sys.argv[2:]}
print(json.dumps(rows))
"""


def rows_of(host, store):
    """All that a store says, as read on that host."""
    return json.loads(host.run(sys.executable, "-c", _PRINT_ROWS, store, *TABLES).stdout)


@contextmanager
def network(folder):
    require_namespace(*_UNSHARE, "ip", "link", "set", "lo", "up")
    made = Network(folder)
    try:
        yield made
    finally:
        made.close()
