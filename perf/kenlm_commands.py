"""Cross-entropy by KenLM's own commands, and real code to try it on. `make kenlm` builds them."""

import math
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from cqbench.analyzers.protocols import CORRECTED
from cqbench.study.naturalness import FOLDS, cross_entropies, deal_folds
from cqbench.study.ngram_model import ORDER, Floats, Integers
from cqbench.study.token_job import TokenJob

PROGRAMS = Path(os.environ.get("KENLM_BIN") or Path(__file__).parent.parent / ".venv/kenlm/bin")

Samples = list[list[str]]  # an author's tokens for each task


def role_tokens(language: str, codes: list[str]) -> Samples:
    """Of the codes that parse."""
    with closing(TokenJob(CORRECTED).start()) as worker:
        found = worker.run(language, pa.table({"key": codes, "code": codes}))
    return list(found["roles"].drop_null().to_pylist())


def folds_of(tasks: int) -> Integers:
    folds = deal_folds(map(str, range(tasks)))
    return np.array([folds[str(task)] for task in range(tasks)])


def by_cqbench(authors: Sequence[pa.ChunkedArray], folds: Integers) -> Floats:
    return np.array(cross_entropies((tokens, folds) for tokens in authors))


def by_kenlm(authors: Sequence[list[str]], folds: Integers) -> tuple[Floats, list[int]]:
    """Bits as `cross_entropies` gives them, and the orders that took the fallback discounts.

    An author is a line for each task. `lmplz` and `query` run once for each author and fold.
    """
    bits = np.full((len(authors), len(authors), len(folds)), np.nan)
    fallbacks = []
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.arpa")
        for fold in range(FOLDS):
            held_out, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            asked = [lines[task] for lines in authors for task in held_out]
            sizes = np.array([len(line.split()) + 1 for line in asked])
            for trainer, lines in enumerate(authors):
                flags = ["-o", ORDER, "--discount_fallback", "-S", "200M", "-T", folder]
                log = _run(
                    "lmplz", [*flags, "--arpa", model], [lines[task] for task in kept]
                ).stderr
                fallbacks += [
                    int(n) + 1 for n in re.findall(r"fallback discounts for order (\d)", log)
                ]
                scored = _run("query", ["-v", "sentence", model], asked).stdout
                totals = np.array(re.findall(r"Total: (\S+)", scored), float)
                bits[trainer][:, held_out] = (-totals * math.log2(10) / sizes).reshape(
                    len(authors), -1
                )
    return bits, fallbacks


def _run(program: str, flags: list[object], lines: list[str]) -> subprocess.CompletedProcess[str]:
    command = [str(PROGRAMS / program), *map(str, flags)]
    text = "\n".join(lines) + "\n"
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True)
