"""Input past a limit is refused within a cap on memory and CPU time."""

import gzip
import json
import resource
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import command_line, write_rows

pytestmark = pytest.mark.slow

ROW = {"task_id": "python:read-config", "code": "x"}


def refusal(file):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    flags = ["--benchmark=starter", "--structural-only", "--store", file.with_name("store")]
    command = command_line("sweep", file, *flags)
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert done.returncode == 2, done.stderr
    assert "limit" in done.stderr
    assert not file.with_name("store").exists()
    return done.stderr


@pytest.mark.parametrize("unit", [b"x", b"\n", b"[", json.dumps(ROW).encode() + b"\n"])
def test_a_small_gzip_of_500_megabytes(tmp_path, unit):
    (tmp_path / "m.jsonl.gz").write_bytes(gzip.compress(unit * (10**7 // len(unit))) * 50)
    refusal(tmp_path / "m.jsonl.gz")


def test_a_long_line(tmp_path):
    with (tmp_path / "m.jsonl").open("wb") as file:
        file.truncate(2 << 30)
    assert "line 1 is over 64 MiB" in refusal(tmp_path / "m.jsonl")


def test_many_rows_in_a_small_parquet_file(tmp_path):
    rows = pa.table({name: pa.repeat(value, 10**6) for name, value in ROW.items()})
    with pq.ParquetWriter(tmp_path / "m.parquet", rows.schema) as writer:
        for _ in range(21):
            writer.write_table(rows)
    assert "20,000,000 rows" in refusal(tmp_path / "m.parquet")


def test_many_samples_of_a_task(tmp_path):
    assert "20,000 for a task" in refusal(write_rows(tmp_path / "m.jsonl", [ROW] * 20_001))


@pytest.mark.parametrize("count", [501, 50_000])
def test_many_models(tmp_path, count):
    rows = [ROW | {"model": number} for number in range(count)]
    assert "500 models" in refusal(write_rows(tmp_path / "m.jsonl", rows))
