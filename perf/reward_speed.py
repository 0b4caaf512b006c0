"""`Reward` and `serve` beside one batch and a sweep: `python -m perf.reward_speed [PART...]`."""

import argparse
import random
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean

import psutil

from cqbench import Method, Resources, Reward
from perf import workload
from perf.measure import COMMAND, seconds, show, workspace
from perf.workload import Sample, make, mix, write_benchmark

_BATCH, _THREADS, _ROUNDS = 512, 64, 3
_SWEEPS = (2000, 6000)  # the difference of their times leaves out the start
_METHOD = Method(rules=workload.RULES, mappings=workload.MAPPINGS)
_UNCACHED = Resources(cache=False)
_CALLS_A_KILL = 500  # on average


def rates(folder: Path, _: int) -> None:
    few, many = (
        seconds(
            "evaluate", *write_benchmark(folder, make(mix(n), 31)), "--address=local", "--no-cache"
        )
        for n in _SWEEPS
    )
    steady = (_SWEEPS[1] - _SWEEPS[0]) / (many - few)
    show("a sweep's steady rate", f"{steady:.0f} a second")
    samples = make(mix(_BATCH * _ROUNDS), 31)
    random.Random(0).shuffle(samples)
    write_benchmark(folder, samples)
    with (
        Reward(folder, _METHOD, static_only=True, resources=_UNCACHED) as reward,
        _server(folder) as url,
    ):
        callers = {"in process": reward, "over HTTP": Reward(url=url, static_only=True)}
        for caller in callers.values():
            _singly(caller, samples[: 2 * _BATCH])  # warms every worker up for every language
        expected, before = _timed(_in_batches, reward, samples)
        show(f"one batch of {_BATCH}", f"{before:.0f} a second, {before / steady:.0%} of a sweep's")
        # The machine's speed drifts, so single calls are timed between two runs of batches.
        for where, caller in callers.items():
            given, rate = _timed(_singly, caller, samples)
            assert given == expected
            after = _timed(_in_batches, reward, samples)[1]
            share, before = rate / fmean([before, after]), after
            show(f"{_THREADS} threads, {where}", f"{rate:.0f} a second, {share:.0%} of a batch's")


def endurance(folder: Path, calls: int) -> None:
    """Each call is made distinct by a comment, and must get the reward of the sample without it."""
    samples = [each for each in make(mix(900), 32) if "```" not in each.code]
    samples = sorted(samples, key=lambda each: len(each.code))[: len(samples) // 2]  # to save time
    random.Random(0).shuffle(samples)
    write_benchmark(folder, samples)
    with Reward(folder, _METHOD, static_only=True) as reward:
        expected = _batch(reward, samples)
        outcomes: Counter[str] = Counter()
        chance = random.Random(1)
        kills = set(chance.sample(range(calls), calls // _CALLS_A_KILL))

        def call(number: int) -> str:
            if number in kills:
                _kill_a_child(chance)
            sample = samples[index := number % len(samples)]
            mark = "#" if sample.language == "python" else "//"
            text = f"{sample.code}\n{mark} {number}\n"
            given = reward(completions=[f"```\n{text}```"], task_id=sample.task["task_id"])
            return "right" if given == [expected[index]] else "wrong"

        with ThreadPoolExecutor(_BATCH) as threads:
            for start in range(0, calls, step := calls // 10):
                outcomes.update(threads.map(call, range(start, start + step)))
                own, children = _megabytes()
                figures = f"{own} MB here, {children} MB in analyzers"
                show(f"{outcomes.total():,} calls", f"{outcomes['wrong']} wrong; {figures}")


def _in_batches(reward: Reward, samples: list[Sample]) -> list[float]:
    parts = (samples[start : start + _BATCH] for start in range(0, len(samples), _BATCH))
    return [value for part in parts for value in _batch(reward, part)]


def _singly(reward: Reward, samples: list[Sample]) -> list[float]:
    with ThreadPoolExecutor(_THREADS) as threads:
        return list(threads.map(lambda sample: _batch(reward, [sample])[0], samples))


def _batch(reward: Reward, samples: list[Sample]) -> list[float]:
    replies = [f"```\n{sample.code}\n```" for sample in samples]
    return reward(completions=replies, task_id=[sample.task["task_id"] for sample in samples])


def _timed(
    work: Callable[[Reward, list[Sample]], list[float]], reward: Reward, samples: list[Sample]
) -> tuple[list[float], float]:
    started = time.perf_counter()
    rewards = work(reward, samples)
    return rewards, len(rewards) / (time.perf_counter() - started)


@contextmanager
def _server(folder: Path) -> Iterator[str]:
    flags = [f"--benchmark={folder}", f"--rules={_METHOD.rules}", f"--mappings={_METHOD.mappings}"]
    command = [*COMMAND, "serve", "--port=0", "--no-cache", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
        finally:
            server.terminate()


def _kill_a_child(chance: random.Random) -> None:
    with suppress(psutil.Error, IndexError):
        chance.choice(psutil.Process().children()).kill()


def _megabytes() -> tuple[int, int]:
    children = 0
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            children += child.memory_info().rss
    return psutil.Process().memory_info().rss >> 20, children >> 20


def main() -> None:
    parts = {part.__name__: part for part in (rates, endurance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--calls", type=int, default=100_000)
    arguments = parser.parse_args()
    with workspace() as folder:
        for name in arguments.parts or parts:
            parts[name](folder, arguments.calls)


if __name__ == "__main__":
    main()
