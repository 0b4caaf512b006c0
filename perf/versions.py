"""This checkout beside others, on the work of `perf.speed`: `python -m perf.versions FOLDER...`.

A shared machine's speed drifts by more than two versions differ. So their commands take turns of a
second, each with all the cores, and a command's time is the sum of its turns.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from cqbench.languages.registry import LANGUAGES
from perf import workload
from perf.measure import COMMAND, show, workspace
from perf.workload import make, mix, write_benchmark

_TURN_SECONDS = 1
_ALONE_SAMPLES = 2000

# Its name, the flags of `evaluate`, and how often to run it.
Work = tuple[str, list[str], int]


def whole(folder: Path, size: int) -> Iterator[Work]:
    flags = write_benchmark(folder, make(mix(size), seed=11))
    yield f"{size:,} samples", flags, 1
    yield "the same again, all cached", flags, 3
    yield "`--structural-only`", [*flags, "--structural-only"], 1


def languages(folder: Path, _: int) -> Iterator[Work]:
    for language in LANGUAGES:
        flags = write_benchmark(folder, make({language: _ALONE_SAMPLES}, seed=13))
        yield f"{_ALONE_SAMPLES:,} of {language} alone", [*flags, "--no-cache"], 1


def small(folder: Path, _: int) -> Iterator[Work]:
    flags = [*write_benchmark(folder, workload.real_samples()[:600]), "--no-cache"]
    yield "the 600 published predictions", flags, 2
    yield "the same through Ray", [*flags, "--address=local"], 1
    yield "10 samples", [*write_benchmark(folder, make(mix(10), seed=20)), "--no-cache"], 5


def seconds_in_turns(checkouts: Sequence[Path], flags: list[str], folder: Path) -> list[float]:
    taken = [0.0] * len(checkouts)
    commands: dict[int, psutil.Popen] = {}
    unfinished = list(range(len(checkouts)))
    while unfinished:
        number = unfinished.pop(0)
        started = time.perf_counter()
        if command := commands.get(number):
            _each_process(command, psutil.Process.resume)
        else:
            command = commands[number] = _start(
                checkouts[number], flags, folder / f"{number}.jsonl"
            )
        while (status := command.poll()) is None and time.perf_counter() < started + _TURN_SECONDS:
            time.sleep(0.005)
        taken[number] += time.perf_counter() - started
        if status is None:
            _each_process(command, psutil.Process.suspend)
            unfinished.append(number)
        elif status:
            for other in commands.keys() & unfinished:
                _each_process(commands[other], psutil.Process.kill)
            sys.exit(f"{checkouts[number]}: {command.stderr.read()}")
    return taken


def _start(checkout: Path, flags: list[str], output: Path) -> psutil.Popen:
    return psutil.Popen(
        [*COMMAND, "evaluate", *flags, f"--output={output}"],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def _each_process(root: psutil.Process, act: Callable[[psutil.Process], None]) -> None:
    """Until none is new, since one may start another in the meantime."""
    done: set[psutil.Process] = set()
    while new := {root, *root.children(recursive=True)} - done:
        for process in new:
            with suppress(psutil.NoSuchProcess):
                act(process)
        done |= new


def main() -> None:
    parts = {part.__name__: part for part in (small, whole, languages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--size", type=int, default=workload.OFFICIAL_SIZE)
    arguments = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *(other.resolve() for other in arguments.others)]
    with workspace() as folder:
        # Installs the tools, derives the rules' routes and reads everything into the page cache.
        seconds_in_turns(checkouts, write_benchmark(folder, make(mix(6))), folder)
        for part in arguments.parts:
            for name, flags, times in parts[part](folder, arguments.size):
                runs = [seconds_in_turns(checkouts, flags, folder) for _ in range(times)]
                ours, *others = (sum(own) / times for own in zip(*runs, strict=True))
                against = (f"{ours / other:.2f} of {other:.1f} s" for other in others)
                show(name, ", ".join([f"{ours:.1f} s", *against]))


if __name__ == "__main__":
    main()
