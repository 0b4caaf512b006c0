"""Times the study's naturalness against KenLM's commands, and all of its measures of text.

make kenlm
python -m perf.naturalness_speed kenlm --tasks 10103
python -m perf.naturalness_speed whole --tasks 27346
"""

import argparse
import random
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from cqbench.analyzers.protocols import CORRECTED
from cqbench.core.digests import code_key
from cqbench.engine.jobs import Resources
from cqbench.store.database import Database
from cqbench.study.text_measures import measure_texts
from perf.kenlm_commands import by_cqbench, by_kenlm, folds_of, role_tokens
from perf.measure import show, workspace
from perf.real_functions import cut
from perf.workload import make, mix

_AUTHORS = 5
_MOST_FUNCTIONS = 10_000


def against_kenlm(tasks: int) -> None:
    """Both start from tokens in memory. A sample joins halves of two of the JDK's methods."""
    real = role_tokens("java", cut("java", min(tasks, _MOST_FUNCTIONS), seed=0))
    chance = random.Random(0)
    tables, lines = [], []
    for _ in range(_AUTHORS):
        pairs = (chance.sample(real, 2) for _ in range(tasks))
        samples = [head[: len(head) // 2] + tail[len(tail) // 2 :] for head, tail in pairs]
        tables.append(pa.chunked_array([samples]))
        lines.append([" ".join(sample) for sample in samples])
    folds = folds_of(tasks)
    with _timed(f"cqbench, {_AUTHORS} authors x {tasks:,} tasks"):
        ours = by_cqbench(tables, folds)
    with _timed("lmplz and query, on the same folds"):
        theirs, _ = by_kenlm(lines, folds)
    show("mean gap", f"{np.abs(ours - theirs).mean():.1e} bits a token")


def whole(tasks: int) -> None:
    """Tokens, naturalness and similarity of distinct code in the official mix of languages."""
    with workspace(), Database({"samples": pa.concat_tables(_authors(tasks))}) as database:
        for cache in ("cold", "warm"):
            with _timed(f"{_AUTHORS} authors x {tasks:,} tasks, {cache} cache"):
                measure_texts(
                    database,
                    samples="samples",
                    tasks="samples",
                    reference="0",
                    protocol=CORRECTED,
                    resources=Resources(),
                )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    show("the driver's peak memory, with all the code in it", f"{peak >> 10:,} MB")


def _authors(tasks: int) -> Iterator[pa.Table]:
    for author in range(_AUTHORS):
        yield pa.Table.from_pylist(
            [
                {
                    "model": str(author),
                    "language": sample.language,
                    "task_id": str(task),
                    "sample": np.int32(0),
                    "key": code_key(sample.language, sample.code),
                    "code": sample.code,
                }
                for task, sample in enumerate(make(mix(tasks), seed=author))
            ]
        )


@contextmanager
def _timed(work: str) -> Iterator[None]:
    def cpu() -> float:
        both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        return sum(sum(resource.getrusage(who)[:2]) for who in both)

    started, spent = time.perf_counter(), cpu()
    yield
    show(work, f"{time.perf_counter() - started:.1f} s, {cpu() - spent:.1f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["kenlm", "whole"])
    parser.add_argument("--tasks", type=int, default=1000)
    arguments = parser.parse_args()
    {"kenlm": against_kenlm, "whole": whole}[arguments.what](arguments.tasks)
