"""The viewer's pages on a store of many models: `python -m perf.view_speed`."""

import re
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

import psutil

from cqbench import open_store
from cqbench.browsing.address import Address
from cqbench.browsing.lists import MOST_ROWS
from perf import store_scale
from perf.measure import COMMAND, seconds, show


def addresses(store: Path) -> list[Address]:
    """Every kind of page, with the filters, searches and sorts that cost the most."""
    with open_store(store) as opened:
        models = opened.models
        [common] = opened.sql(
            "SELECT mode(rule) AS rule, mode(task_id) AS task, mode(cwes[1]) AS cwe FROM findings"
        ).to_pylist()
    at, pair = Address.of, {"before": models[0], "after": models[-1]}
    return [
        *map(at, ("/", "/tasks", "/samples", "/rules", "/checkpoints")),
        at("/", language="java"),
        at("/", odc="checking"),
        at("/", rule=common["rule"], sort="-clean_strict_at_1"),
        at("/model", model=models[0]),
        at("/tasks", cwe=common["cwe"], sort="-matching"),
        at("/tasks", q="file", sort="clean_strict_at_1", page=20),
        at("/samples", q="12", status="nontrivial"),
        at("/samples", q="open(", model=models[0]),
        at("/samples", sort="-rules"),
        at("/samples", sort="-defects_total", page=MOST_ROWS // 50),
        at("/rules", model=models[0], q="unused"),
        at("/rule", rule=common["rule"]),
        at("/task", task=common["task"]),
        at("/task", task=common["task"], model=models),
        at("/diff", **pair),
        at("/diff", **pair, rule=common["rule"]),
    ]


def measure(store: Path) -> None:
    pages, started = addresses(store), time.perf_counter()
    command = [*COMMAND, "view", f"--store={store}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        process = psutil.Process(server.pid)
        try:
            said = server.stderr.readline() + server.stderr.readline()
            assert "Listening" in said, said + server.stderr.read()
            connection = HTTPConnection("127.0.0.1", int(said.rpartition(":")[2]), timeout=300)
            show("starting", _since(started, 0, process))
            for address in pages:
                started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
                connection.request("GET", str(address))
                response = connection.getresponse()
                assert (response.read(), response.status)[1] == 200, address
                show(f"`{str(address)[:80]}` (target 0.5 s)", _since(started, cpu, process))
            status = Path(f"/proc/{server.pid}/status").read_text()
            peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
            show("peak memory (target 1 GB)", f"{peak >> 10:,} MB")
        finally:
            server.terminate()
    pair, task = pages[-1], pages[-3].all("task")
    show("`show`", f"{seconds('show', f'--store={store}', *task):.1f} s")
    taken = seconds("diff", f"--store={store}", *pair.all("before"), *pair.all("after"))
    show("`diff`", f"{taken:.1f} s")


def _since(started: float, cpu: float, process: psutil.Process) -> str:
    return (
        f"{time.perf_counter() - started:.2f} s, {sum(process.cpu_times()[:2]) - cpu:.2f} s of CPU"
    )


def main() -> None:
    with store_scale.large_store(__doc__) as (store, _):
        measure(store)


if __name__ == "__main__":
    main()
