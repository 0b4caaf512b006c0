"""Writes a benchmark's prompts as the data set of TRL or verl, for `cqbench prompts`."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.errors import InputError
from cqbench.core.ownership import output_file
from cqbench.core.terminal import counted, tell
from cqbench.generation.prompts import Prompts
from cqbench.scoring.benchmark import Benchmark


def write_dataset(
    prompts: Prompts, name: str, trainer: str, output: str, system: str | None, *, overwrite: bool
) -> None:
    """`name` is the benchmark's, as the user gave it."""
    if not output.endswith(".parquet"):
        raise InputError("A trainer's data set is Parquet. Give --output the suffix .parquet.")
    file = output_file(output, overwrite=overwrite, inputs=prompts.inputs, takes_parquet=True)
    benchmark = Benchmark.find(name)
    # A trainer's workers may start in another folder.
    found_by = str(Path(name).absolute()) if Path(name).exists() else name
    opening = [{"role": "system", "content": system}] if system else []
    rows, untested = [], 0
    for index, prompt in enumerate(prompts.chosen()):
        task = {"task_id": prompt.task, "language": benchmark.targets[str(prompt.task)].language}
        untested += prompt.task not in benchmark.tests
        messages = {"prompt": [*opening, {"role": "user", "content": prompt.text}]}
        rows.append(messages | (task if trainer == "trl" else _for_verl(task, index, found_by)))
    with file.create() as stream:
        pq.write_table(pa.Table.from_pylist(rows), stream)
    tell(f"Wrote {counted(len(rows), 'prompt')} to {file}.")
    if untested:
        tell(
            f"{untested:,} of them have no tests, and get a reward only with static_only. "
            "--language python may leave them out."
        )


def _for_verl(task: dict[str, Any], index: int, benchmark: str) -> dict[str, Any]:
    return {
        "data_source": "cqbench",
        "ability": "code",
        "reward_model": {"style": "rule", "ground_truth": task["task_id"]},
        "extra_info": {**task, "index": index, "benchmark": benchmark},
    }
