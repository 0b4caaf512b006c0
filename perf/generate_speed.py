"""Times `generate` against a loopback server: `python -m perf.generate_speed [TASKS]`.

The server answers in 100 ms, so 64 requests at a time could give 640 answers a second.
"""

import asyncio
import json
import socket
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from aiohttp import web

from cqbench.core.paths import STARTER
from perf.measure import COMMAND, show
from perf.workload import OFFICIAL_SIZE, read_rows, write_rows

LATENCY_SECONDS, CONCURRENCY = 0.1, 64
_SMALL_RUN = 640
_CHOICE = {"message": {"role": "assistant", "content": "x = 1\n" * 150}, "finish_reason": "stop"}
_REPLY = json.dumps({"choices": [_CHOICE], "usage": {"prompt_tokens": 9, "completion_tokens": 9}})


def write_benchmark(folder: Path, size: int) -> None:
    """The starter's rows, repeated under new ids."""
    for name in ("tasks.jsonl", "references.jsonl"):
        rows = enumerate(islice(cycle(read_rows(STARTER / name)), size))
        write_rows(folder / name, (row | {"task_id": f"{row['task_id']}-{n}"} for n, row in rows))


def usage_of(pid: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes so far. `wait4` would count this process's peak in."""
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(psutil.Process(pid).cpu_times()[:2]), int(peak) / 1024


async def measure(folder: Path, size: int) -> None:
    arrivals, usage = [], []

    async def answer(request: web.BaseRequest) -> web.Response:
        arrivals.append(time.perf_counter())
        if len(arrivals) in (1, size):
            usage.append(usage_of(child.pid))
        await request.read()
        await asyncio.sleep(LATENCY_SECONDS)
        return web.json_response(text=_REPLY)

    write_benchmark(folder, size)
    listener = socket.create_server(("127.0.0.1", 0))
    server = await asyncio.get_running_loop().create_server(
        web.Server(answer, access_log=None), sock=listener
    )
    url, output = f"http://127.0.0.1:{listener.getsockname()[1]}/v1", folder / "answers.jsonl"
    command = [*COMMAND, "generate", f"--benchmark={folder}", f"--base-url={url}", "--model=m"]
    command += [f"--concurrency={CONCURRENCY}", f"--output={output}"]
    started = time.perf_counter()
    child = await asyncio.create_subprocess_exec(*command)
    status = await child.wait()
    whole = time.perf_counter() - started
    server.close()
    with output.open("rb") as rows:
        if status or not sum(1 for _ in rows) == len(arrivals) == size:
            sys.exit("The run did not ask for every answer once.")
    ideal = size / CONCURRENCY * LATENCY_SECONDS
    asking = arrivals[-1] - arrivals[0] + LATENCY_SECONDS
    cpu = usage[-1][0] - usage[0][0]
    show(
        f"`generate`, {size:,} tasks",
        f"{size / asking:.0f} answers a second, {ideal / asking:.1%} of the ideal; "
        f"{ideal / whole:.1%} with the command's start; {cpu / size * 1000:.2f} ms of CPU a "
        f"request; peak {usage[-1][1]:.0f} MB",
    )


def main(size: int = OFFICIAL_SIZE) -> None:
    for tasks in (_SMALL_RUN, size):
        with TemporaryDirectory() as folder:
            asyncio.run(measure(Path(folder), tasks))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
