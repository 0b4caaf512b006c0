"""Stores on a real S3 server, and what cqbench tells the AWS library."""

import signal
import sys

import pytest

from cqbench import open_store
from cqbench.core.errors import InputError
from tests.hosts import finish, network, rows_of
from tests.support import ROOT, STARTER, command_line, cqbench
from tests.upkeep.stores import rows

pytestmark = pytest.mark.slow

MODELS = [STARTER / f"baselines/{name}.jsonl" for name in ("careless", "hurried")]
FLAGS = ["--benchmark=starter", "--structural-only", "--language=python"]
METADATA = "AWS_EC2_METADATA_DISABLED"
_PRELUDE = """
import os, sys, time
from cqbench.core.errors import CqbenchError
from cqbench.core.locations import Location
from cqbench.store import lock
from cqbench.store.transaction import transaction
from cqbench.scoring.manifest import ScoringSection
store = Location.of(sys.argv[1])

def wait_to_be_told():
    print(os.getpid(), flush=True)
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.05)
"""
_UPLOAD = f"""{_PRELUDE}
from pathlib import Path
root = Location.of(sys.argv[2])
for file in (file for folder in sys.argv[3:] for file in (root / folder).files()):
    (store / file.relative_to(root)).copy_from(Path(file.path))
"""
_HOLD = f"""{_PRELUDE}
with transaction(store) as change:
    wait_to_be_told()
"""
_HOLD_AND_COMMIT = f"""{_HOLD}
    try:
        change.commit(ScoringSection())
    except CqbenchError as error:
        sys.exit(str(error))
"""
_TAKE_OVER_SOON = f"""{_PRELUDE}
lock.LEASE_SECONDS = 2
with transaction(store):
    pass
"""
_READ_AFTER_SWEEPS = """
import sys, cqbench
method = cqbench.Method(structural_only=True)
options = dict(benchmark="starter", store=sys.argv[1], method=method, languages=["python"])
first = cqbench.sweep({"m": sys.argv[2]}, **options)
before = first.sql("FROM gates ORDER BY ALL"), first.table("leaderboard")
for _ in range(2):
    cqbench.sweep({"m": sys.argv[2]}, overwrite=True, **options).close()
assert (first.sql("FROM gates ORDER BY ALL"), first.table("leaderboard")) == before
"""
_LOOK_AFTER = """
import sys
from cqbench.cli import cli
for command in sys.argv[2:]:
    assert not cli([*command.split(), "--store", sys.argv[1]], standalone_mode=False)
"""
_COUNT_METADATA_CALLS = """
import contextlib, http.server, os, subprocess, threading
calls = []
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        calls.append(self.path)
        self.send_error(404)
    do_PUT = do_GET
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
before = dict(os.environ), subprocess.check_output(["env"])
import cqbench
with contextlib.suppress(cqbench.CqbenchError, OSError):
    cqbench.open_store("s3://bench/store")
after = dict(os.environ), subprocess.check_output(["env"])
print(bool(calls), "unchanged" if before == after else "changed")
"""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with network(tmp_path_factory.mktemp("hosts")) as hosts:
        yield hosts.desk(**hosts.s3())


def sweep(desk, store, *models, env=None):
    return desk.start(*command_line("sweep", *models, *FLAGS, "--store", store), env=env)


def test_two_runs_at_once_both_arrive(desk, tmp_path):
    store = "s3://bench/a folder?/both"
    holder = desk.start(sys.executable, "-c", _HOLD, store, tmp_path / "go")
    holder.stdout.readline()
    named = [f"m{number}={file}" for number, file in enumerate(MODELS)]
    runs = [sweep(desk, store, model) for model in named]
    for run in runs:
        assert any("Waiting for it" in line for line in run.stderr)
    (tmp_path / "go").touch()
    for process in (holder, *runs):
        finish(process)

    cqbench("sweep", *named, *FLAGS, "--store", tmp_path / "store")
    assert rows_of(desk, store) == rows_of(desk, tmp_path / "store")


def test_a_benchmark_with_its_rules_and_mappings_is_read_from_s3(desk, tmp_path):
    desk.run(sys.executable, "-c", _UPLOAD, "s3://bench/own", ROOT, "benchmark", "mappings")
    model = "s3://bench/own/benchmark/baselines/careless.jsonl"
    remote = [f"m={model}", "--benchmark=s3://bench/own/benchmark", "--store=s3://bench/scored"]
    desk.run(*command_line("sweep", *remote, "--language=c"))
    cqbench("sweep", f"m={MODELS[0]}", "--benchmark=starter", "--store", tmp_path, "--language=c")
    assert rows_of(desk, "s3://bench/scored") == rows_of(desk, tmp_path)


@pytest.mark.heavy
def test_a_store_is_looked_after_as_on_a_disk(desk, tmp_path):
    remote = "s3://bench/looked-after"
    for store, exported in ((remote, f"{remote}-exported"), (tmp_path / "local", tmp_path / "out")):
        commands = [
            f"store merge {ROOT / 'tests/stores/format-2'}",
            "store remove careless hurried reference partial",
            "store rename careful zed",
            *(f"sweep m={model} --append {' '.join(FLAGS)}" for model in (*MODELS, MODELS[1])),
            "store rename m a",
            "store list",
            "store check",
            f"store export --output-dir={exported}",
        ]
        desk.run(sys.executable, "-c", _LOOK_AFTER, store, *commands)
    desk.run(*command_line("store", "merge", remote, "--store", tmp_path / "fetched"))
    assert rows_of(desk, remote) == rows_of(desk, tmp_path / "local")
    assert rows(tmp_path / "fetched") == rows(tmp_path / "local")


def test_a_silent_writer_loses_the_store_and_cannot_commit(desk, tmp_path):
    store, go = "s3://bench/silent", tmp_path / "go"
    silent = desk.start(sys.executable, "-c", _HOLD_AND_COMMIT, store, go)
    pid = silent.stdout.readline().strip()
    desk.run("bash", "-c", f"kill -STOP {pid}")
    desk.run(sys.executable, "-c", _TAKE_OVER_SOON, store)
    go.touch()
    silent.send_signal(signal.SIGCONT)  # `nsenter` stopped with its child, and passes this on
    assert "another took over" in finish(silent, status=1).stderr
    unwritten = desk.run(*command_line("sql", "--store", store, "SELECT 1"), status=2)
    assert "no manifest.json" in unwritten.stderr


@pytest.mark.parametrize(
    ("store", "env", "message"),
    [
        ("s3://absent/store", {}, "no bucket absent"),
        ("s3://bench/store", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "AWS_SECRET_ACCESS_KEY"),
        ("s3://bench", {}, "holds other files"),
    ],
)
def test_an_unusable_store_is_refused(desk, store, env, message):
    assert message in finish(sweep(desk, store, MODELS[0], env=env), status=2).stderr


def test_keys_that_are_limited_to_a_prefix(desk):
    keys = {"AWS_ACCESS_KEY_ID": "team", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}
    finish(sweep(desk, "s3://bench/team/store", MODELS[0], env=keys))
    ask = command_line("sql", "--store", "s3://bench/team/store", "FROM models")
    assert "careless" in desk.run(*ask, env=keys).stdout
    assert "AWS_" in finish(sweep(desk, "s3://bench/other", MODELS[0], env=keys), status=2).stderr


@pytest.mark.parametrize(
    "setting", ["endpoint_url = {}", "services = own\n[services own]\ns3 =\n  endpoint_url = {}"]
)
def test_a_profiles_keys_go_to_its_server(desk, tmp_path, setting):
    server, key, secret = (
        desk.variables[f"AWS_{name}"]
        for name in ("ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY")
    )
    (tmp_path / "config").write_text(
        f"[profile lab]\naws_access_key_id = {key}\naws_secret_access_key = {secret}\n"
        + setting.format(server)
    )
    unset = [
        f"--unset=AWS_{name}" for name in ("ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY")
    ]
    sweeping = command_line("sweep", MODELS[0], *FLAGS, "--store=s3://bench/by-profile")
    profile = {"AWS_PROFILE": "lab", "AWS_CONFIG_FILE": tmp_path / "config"}
    assert "careless" in desk.run("env", *unset, *sweeping, env=profile).stdout


def test_an_open_store_outlasts_later_sweeps(desk):
    desk.run(sys.executable, "-c", _READ_AFTER_SWEEPS, "s3://bench/kept", MODELS[0])


@pytest.mark.parametrize(("chosen", "is_asked"), [([], False), ([f"{METADATA}=false"], True)])
def test_instance_credentials_are_for_those_who_ask(desk, chosen, is_asked):
    """The metadata service here is the script's own server, on loopback."""
    unset = [f"--unset={name}" for name in (METADATA, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
    printed = desk.run("env", *unset, *chosen, sys.executable, "-c", _COUNT_METADATA_CALLS).stdout
    assert printed.split() == [str(is_asked), "unchanged"]


@pytest.mark.parametrize("uri", ["s3://key:secret@bucket/store", "s3://", "other://secret/store"])
def test_other_uris_are_refused_and_not_repeated(uri):
    with pytest.raises(InputError, match="s3://BUCKET/KEY") as refusal:
        open_store(uri)
    assert "secret" not in str(refusal.value)
