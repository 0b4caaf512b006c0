"""The folder in which the manual's examples run, with every file that they take as given."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cqbench
from tests.support import CAREFUL, CARELESS, HURRIED, ROOT, STARTER, read_rows, write_rows

COPIES = {
    "my-model.jsonl": HURRIED,
    "results.jsonl": STARTER / "results/hurried.jsonl",
    "checkpoints/step-1000.jsonl": CAREFUL,
    "checkpoints/step-2000.jsonl": CARELESS,
    "my-rollouts.jsonl": STARTER / "suites/rollouts/hurried.jsonl",
    "solutions.jsonl": STARTER / "suites/solutions/coder.jsonl",
    "src/records.py": ROOT / "cqbench/inputs/records.py",
}


def source_tuples():
    """Some of the starter's Python tasks, on which two models give the same faulty answers."""
    reference, careless = (
        {row["task_id"]: row["code"] for row in read_rows(file)}
        for file in (STARTER / "baselines/reference.jsonl", CARELESS)
    )
    return [
        {"id": task_id, "docstring": "Do it.", "human_code": reference[task_id]}
        | {"first_code": code, "second_code": code}
        for task_id, code in careless.items()
        if task_id.startswith("python:")
    ]


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("benchmark", "mappings"):
        shutil.copytree(ROOT / name, folder / name)
    for name, source in COPIES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / name)
    write_rows(folder / "tuples/python.jsonl", source_tuples())
    data = [
        {"code": row["code"], "language": row["task_id"].partition(":")[0], "source": source}
        for row, source in zip(read_rows(HURRIED)[::6], ["forum", "wiki"] * 5, strict=True)
    ]
    pq.write_table(pa.Table.from_pylist(data), folder / "data.parquet")
    store = folder / "results"
    models = [folder / "checkpoints", f"copy={CARELESS}"]
    cqbench.sweep(models, benchmark="starter", store=store).close()
    cqbench.judge_faithfulness(
        folder / "my-rollouts.jsonl", problems="example", store=store
    ).close()
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    """A copy of the prepared folder, as the working folder, so that no page needs another."""
    shutil.copytree(prepared, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"
