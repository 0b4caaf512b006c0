"""Distinct samples of any number, made from the 896 real ones by renaming and recombining."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from perf.reference_data import data_folder

OFFICIAL_MIX = {"python": 10_354, "java": 10_103, "c": 6_889}
OFFICIAL_SIZE = sum(OFFICIAL_MIX.values())
OFFICIAL = data_folder() / "cqbench-v1"
RULES = OFFICIAL / "cqbench/rules/semgrep.json"
MAPPINGS = OFFICIAL / "mappings"
_SHARE_WITH_A_HELPER = 0.1

Row = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    task: Row
    reference: Row
    code: str

    @property
    def language(self) -> str:
        return str(self.task["language"])


def read_rows(file: Path) -> list[Row]:
    with file.open("rb") as lines:
        return [json.loads(line) for line in lines]


def write_rows(file: Path, rows: Iterable[Row]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)


@cache
def real_samples() -> list[Sample]:
    def of(folder: Path, predictions: Iterable[Path]) -> Iterator[Sample]:
        tasks, references = (
            {row["task_id"]: row for row in read_rows(folder / name)}
            for name in ("tasks.jsonl", "references.jsonl")
        )
        for row in (row for file in predictions for row in read_rows(file)):
            yield Sample(tasks[row["task_id"]], references[row["task_id"]], row["code"])

    return [
        *of(OFFICIAL / "benchmark", OFFICIAL.glob("experiments/*/predictions.jsonl")),
        *of(OFFICIAL / "audit", sorted(OFFICIAL.glob("audit/baselines/*.jsonl"))),
    ]


def mix(total: int) -> dict[str, int]:
    """`total` samples in the official proportions."""
    counts = {language: total * count // OFFICIAL_SIZE for language, count in OFFICIAL_MIX.items()}
    counts["python"] += total - sum(counts.values())
    return counts


def make(counts: dict[str, int], seed: int = 0) -> list[Sample]:
    chance = random.Random(seed)
    samples = []
    for language, count in counts.items():
        real = [sample for sample in real_samples() if sample.language == language]
        chance.shuffle(real)
        for number in range(count):
            base, suffix = real[number % len(real)], f"{seed}x{number}"
            code = base.code
            if chance.random() < _SHARE_WITH_A_HELPER:
                code += "\n\n" + _renamed(chance.choice(real), f"h{suffix}")
            task_id = f"{language}:{suffix}"
            signature = base.task["signature"] | {"name": base.task["signature"]["name"] + suffix}
            samples.append(
                Sample(
                    base.task | {"task_id": task_id, "signature": signature},
                    base.reference | {"task_id": task_id},
                    _renamed(Sample(base.task, base.reference, code), suffix),
                )
            )
    return samples


def _renamed(sample: Sample, suffix: str) -> str:
    """The function and its parameters get the suffix; failing that, a comment makes it distinct."""
    signature = sample.task["signature"]
    parameters = re.findall(r"\b(?!self\b|void\b)([a-z_]\w*)\s*[,)]", signature["text"])
    names = "|".join(map(re.escape, [signature["name"], *parameters]))
    code = re.sub(rf"(?<![\w.<\\%/])({names})\b(?!\.h>)", rf"\g<1>{suffix}", sample.code)
    comment = "#" if sample.language == "python" else "//"
    return code if code != sample.code else f"{code}\n{comment} {suffix}\n"


def write_benchmark(folder: Path, samples: list[Sample]) -> list[str]:
    """The flags with which `cqbench evaluate` scores these samples by the official rules."""
    write_rows(folder / "tasks.jsonl", (sample.task for sample in samples))
    write_rows(folder / "references.jsonl", (sample.reference for sample in samples))
    write_rows(
        folder / "predictions.jsonl",
        ({"task_id": s.task["task_id"], "code": s.code} for s in samples),
    )
    return [
        *(f"--{name}={folder / name}.jsonl" for name in ("tasks", "references", "predictions")),
        f"--rules={RULES}",
        f"--mappings={MAPPINGS}",
        f"--output={folder / 'results.jsonl'}",
        "--overwrite",
    ]
