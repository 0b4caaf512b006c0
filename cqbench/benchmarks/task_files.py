"""The files of a benchmark that is being built, written as its tasks are selected."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.benchmarks.release import BASELINE_OF
from cqbench.benchmarks.selecting import Kept, Selected, samples_of
from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.inputs.records import Record, json_line
from cqbench.scoring.exporting import export_results
from cqbench.scoring.judging import Judge
from cqbench.scoring.model_tables import ModelWriter
from cqbench.scoring.tasks import task_table


class TaskFiles:
    def __init__(self, folder: Path, scratch: Path, judge: Judge) -> None:
        self._folder = folder
        self._scratch = scratch
        self._judge = judge
        self._open = ExitStack()
        self._files: dict[str, BinaryIO] = {}
        self._writers: dict[str, ModelWriter] = {}
        self._task_ids: list[str] = []
        self._answered: Counter[str] = Counter()
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._failed_outputs = 0

    @property
    def seen(self) -> int:
        return len(self._task_ids) + self._counts["dropped"].total()

    def add(self, selected: Selected) -> None:
        self._failed_outputs += selected.failed_outputs
        for row in selected.dropped:
            self._write("dropped", row)
            self._counts["dropped"][row["reason"]] += 1
        kept = [
            each._replace(codes={BASELINE_OF.get(a, a): code for a, code in each.codes.items()})
            for each in selected.kept
        ]
        if kept:
            self._add_verdicts(kept, selected.facts)
        for task, reference, codes in kept:
            self._write("tasks", task)
            self._write("references", reference)
            for model, code in codes.items():
                self._write(f"baselines/{model}", {"task_id": task["task_id"], "code": code})
            self._task_ids.append(task["task_id"])
            self._answered.update(codes.keys())
            self._counts["languages"][task["language"]] += 1
            self._counts["strata"][task["stratum"]] += 1

    def complete(self) -> Record:
        """Write the results of each baseline that covers every task, and return the counts."""
        self.close()
        if not self._task_ids:
            reasons = ", ".join(f"{n:,} {why}" for why, n in self._counts["dropped"].most_common())
            raise InputError(
                f"No task was kept: {reasons}. --all keeps valid tasks that lack a consensus."
            )
        tasks = pa.table({"task_id": self._task_ids})
        for model, count in self._answered.items():
            if count == len(tasks):
                output = Location.of(self._folder / f"results/{model}.jsonl")
                export_results(self._scratch / model, tasks, output)
        return {
            "tuples": self.seen,
            "tasks": len(tasks),
            **{name: dict(counts.most_common()) for name, counts in self._counts.items()},
            "failed_outputs": self._failed_outputs,
        }

    def close(self) -> None:
        self._open.close()

    def _add_verdicts(self, kept: list[Kept], facts: pa.Table) -> None:
        tasks = task_table((each[:2] for each in kept), start=len(self._task_ids))
        samples = samples_of(kept)
        own_facts = facts.filter(pc.is_in(facts["key"], samples["key"]))
        judged = self._judge.judge(samples, own_facts, tasks)
        for model in samples["model"].unique().to_pylist():
            if model not in self._writers:
                self._writers[model] = self._open.enter_context(ModelWriter(self._scratch / model))
            own = pc.field("model") == model
            self._writers[model].write(**{name: rows.filter(own) for name, rows in judged.items()})

    def _write(self, name: str, row: Record) -> None:
        if name not in self._files:
            file = self._folder / f"{name}.jsonl"
            file.parent.mkdir(exist_ok=True)
            self._files[name] = self._open.enter_context(file.open("wb"))
        self._files[name].write(json_line(row))
