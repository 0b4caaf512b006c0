"""Naturalness and similarity of whole authors, through the engine, against outside oracles."""

import warnings
from collections import Counter
from contextlib import closing

import pyarrow as pa
import pytest
from crystalbleu import sentence_bleu

from cqbench.analyzers.protocols import CORRECTED
from cqbench.core.digests import code_key
from cqbench.engine.jobs import Resources
from cqbench.scoring.tables import SAMPLES
from cqbench.store.database import Database
from cqbench.study import similarity
from cqbench.study.text_measures import measure_texts
from cqbench.study.token_job import TokenJob
from tests.support import STARTER, read_rows

COLUMNS = pa.schema(map(SAMPLES.field, ["model", "language", "task_id", "sample", "code", "key"]))


def measure(rows, reference="human", tasks=()):
    """A row is a model, a task, a sample's number and its code."""
    listed = [(m, t.partition(":")[0], t, n, code, code_key(t[0], code)) for m, t, n, code in rows]
    samples = pa.table(list(zip(*listed, strict=True)), schema=COLUMNS)
    named = pa.array(tasks, pa.string())
    known = pa.table({"task_id": named, "language": pa.repeat("python", len(named))})
    with Database({"samples": samples, "tasks": known}) as database:
        return measure_texts(
            database,
            samples="samples",
            tasks="tasks",
            reference=reference,
            protocol=CORRECTED,
            resources=Resources(workers=1),
        )


def cells(table, *columns):
    return [tuple(row.values()) for row in table.select(columns).to_pylist()]


@pytest.fixture(scope="module")
def starter():
    files = sorted(STARTER.glob("baselines/*.jsonl"))
    return [(f.stem, row["task_id"], 0, row["code"]) for f in files for row in read_rows(f)]


def test_crystal_bleu_is_that_of_its_authors(starter, monkeypatch):
    monkeypatch.setattr(similarity, "_PAIRS_AT_ONCE", 7)
    found = measure(starter, "careful").similarity.to_pylist()
    with closing(TokenJob(CORRECTED).start()) as worker:
        lexemes = {
            (model, task): worker.run(
                task.partition(":")[0], pa.table({"key": ["k"], "code": [code]})
            )["lexemes"][0].as_py()
            for model, task, _, code in starter
        }
    ignored = {}
    for language in {row["language"] for row in found}:
        counts = Counter(
            tuple(tokens[start : start + length])
            for (model, task), tokens in lexemes.items()
            if model == "careful" and task.startswith(f"{language}:")
            for length in range(1, 5)
            for start in range(len(tokens) - length + 1)
        )
        ignored[language] = set(sorted(counts, key=lambda g: (-counts[g], len(g), g))[:50])
    found = [row for row in found if lexemes[row["model"], row["task_id"]]]
    with warnings.catch_warnings(action="ignore"):
        expected = [
            sentence_bleu(
                [lexemes["careful", row["task_id"]]],
                lexemes[row["model"], row["task_id"]],
                ignoring=ignored[row["language"]],
            )
            for row in found
        ]
    assert [row["crystal_bleu"] for row in found] == pytest.approx(expected, abs=1e-12)
    assert sum(0.01 < score < 0.99 for score in expected) > 20


def test_neither_order_nor_other_authors_change_a_number(starter):
    whole = measure(starter)
    assert measure(starter[::-1]) == whole
    assert whole.cross_entropy["cross_entropy"].null_count < len(whole.cross_entropy) / 4
    tasks = [task for _, task, _, _ in starter if task.startswith("python:")]
    some = [
        row for row in starter if row[1] in tasks and (row[0] == "careful" or row[1] in tasks[:3])
    ]
    kept = [
        row
        for row in measure(some, tasks=tasks).cross_entropy.to_pylist()
        if row["trained_on"] == "careful"
    ]
    assert len(kept) == len(some)
    assert all(row in whole.cross_entropy.to_pylist() for row in kept)


def test_what_cannot_be_measured_is_null(capsys):
    add = "def f(a, b):\n    return a + b\n"
    found = measure(
        [
            ("human", "python:add", 0, add),
            ("human", "python:add", 1, "pass"),
            ("human", "python:empty", 0, ""),
            ("model", "c:alone", 0, "int x;"),
            ("model", "python:add", 0, 'def f(a,b):\n  """Add."""\n  return a+b  # sum'),
            ("model", "python:add", 1, add.replace("+", "-")),
            ("model", "python:add", 2, add.replace(":", "")),
            ("model", "python:add", 3, "# no code"),
            ("model", "python:add", 4, None),
            ("model", "python:add", 5, "x = 1\n" * 200_000),
            ("model", "python:empty", 0, "x = 1"),
        ]
    )
    assert "No tokens for 1 sample of model in python" in capsys.readouterr().err
    assert cells(found.sizes, "sample_nloc", "tokens") == [
        *[(1, 3), (2, 16), (1, 2), (0, None)],
        *[(2, 16), (2, 16), (2, None), (0, None), (None, None), (1, 4)],
    ]
    assert found.similarity["exact_match"].to_pylist() == [
        None,
        True,
        False,
        False,
        None,
        None,
        None,
    ]
    assert found.similarity["edit_similarity"].to_pylist()[2:5] == [1 - 1 / 30, 1 - 1 / 30, None]
    # Each Python task is a fold, and only `model` has code in both.
    scored = found.cross_entropy.filter(found.cross_entropy["cross_entropy"].is_valid())
    assert cells(scored, "trained_on", "model", "task_id", "sample") == [
        ("human", "model", "python:empty", 0),
        *(("model", who, "python:add", n) for who in ("human", "model") for n in (0, 1)),
        ("model", "model", "python:empty", 0),
    ]


def test_a_copy_never_gets_a_crystal_bleu_of_zero(starter):
    short = [("careful", "python:short", 0, "pass")]
    references = short + [row for row in starter if row[0] == "careful" and "python:" in row[1]]

    def scores(rows):
        copies = [("copier", *row[1:]) for row in rows]
        found = measure(rows + copies, "careful").similarity
        return Counter(cells(found, "exact_match", "crystal_bleu"))

    assert scores(references) == {(True, 1): 20, (True, None): 1}
    # Where there is one small reference, all its n-grams are among the most frequent.
    assert scores([("careful", "c:a", 0, "int f(void) { return 1; }")]) == {(True, None): 1}


@pytest.mark.parametrize("reference", [None, "absent"])
def test_without_a_reference_there_is_no_similarity(reference):
    assert len(measure([("model", "c:a", 0, "int x;")], reference).similarity) == 0


def test_a_second_study_tokenizes_nothing(capsys):
    rows = [(model, "c:a", 0, "int only_here;") for model in ("human", "model")]
    assert measure(rows) == measure(rows)
    assert capsys.readouterr().err.count("Code to tokenize: 1 cached.") == 1


def test_a_store_without_code_gives_empty_tables():
    found = measure([("model", "c:a", 0, None)])
    assert (len(found.sizes), len(found.cross_entropy), len(found.similarity)) == (0, 0, 0)
