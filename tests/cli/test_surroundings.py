"""Commands where the home folder or the standard streams are not as usual."""

import os
import subprocess
import sys

import pytest

from tests.needs import require_namespace
from tests.support import CAREFUL, ROOT, STARTER, benchmark_flags, command_line, read_rows

pytestmark = pytest.mark.slow

ASK = command_line("sql", "--store", ROOT / "tests/stores/format-1", "FROM range(100000)")
_WITHOUT_A_USER = """
import pwd, runpy
def nobody(_): raise KeyError
pwd.getpwuid = nobody
runpy.run_module("cqbench", run_name="__main__")
"""


@pytest.mark.parametrize("form", ["table", "csv", "parquet"])
@pytest.mark.parametrize("ending", [">&-", "| true"])
def test_nobody_reads_standard_output(form, ending):
    command = ["bash", "-c", f'"$@" --format={form} {ending}', "-", *ASK]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(word in said for word in ("Traceback", "Error", "Exception")), said


def test_no_home(tmp_path):
    def run(*arguments):
        kept = {name: value for name, value in os.environ.items() if "HOME" not in name}
        command = [sys.executable, "-c", _WITHOUT_A_USER, *map(str, arguments)]
        return subprocess.run(command, env=kept, capture_output=True, text=True, check=False)

    refused = run("sweep", f"m={CAREFUL}", "--benchmark=starter", "--store", tmp_path / "store")
    assert (refused.returncode, "Set CQBENCH_HOME" in refused.stderr) == (2, True)
    store = ROOT / "tests/stores/format-1"
    assert run("report", "--store", store, "--output-dir", tmp_path / "report").returncode == 0


@pytest.mark.parametrize("flags", [["--no-cache"], []])
def test_a_read_only_home(tmp_path, private_home, flags):
    require_namespace("unshare", "--mount", "true")
    output = tmp_path / "out.jsonl"
    flags = [*flags, "--structural-only", "--predictions", CAREFUL, "--output", output]
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    evaluate = command_line("evaluate", *benchmark_flags(STARTER), *flags)
    subprocess.run(["unshare", "--mount", "sh", "-c", script, private_home, *evaluate], check=True)
    assert len(read_rows(output)) == 60
