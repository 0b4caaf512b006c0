"""Which models are checkpoints of one series, and in which order."""

import pyarrow as pa
import pytest

from cqbench.core.locations import Location
from cqbench.store.catalog import schema
from cqbench.store.store import connect


@pytest.fixture(scope="module")
def database():
    with connect(Location.of("/"), {}) as opened:
        yield opened


def series_of(database, models, samples=()):
    database.register(
        models=pa.Table.from_pylist([{"model": name} for name in models], schema("models")),
        samples=pa.Table.from_pylist(list(samples), schema("samples")),
    )
    found = {}
    for row in database.rows("FROM checkpoints"):
        own = found.setdefault(row["series"], {})
        assert row["previous"] == next(reversed(own), None)
        own[row["model"]] = row["step"]
    return {series: list(own.values()) for series, own in found.items()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("step-1000 step-900 step-20 human", {"step-*": [20, 900, 1000]}),
        ("q2.5-7b/ckpt_2k q2.5-7b/ckpt_500", {"q2.5-7b/ckpt_*": [500, 2000]}),
        ("m_global_step_5 m_global_step_10", {"m_global_step_*": [5, 10]}),
        ("epoch=0-step=5 epoch=1-step=90", {"epoch=*-step=*": [5, 90]}),
        ("epoch0.5 epoch1.5", {"epoch*": [0.5, 1.5]}),
        ("a/step=1 a/step=2 b/step=1 b/step=3 c/step=1", {"a/step=*": [1, 2], "b/step=*": [1, 3]}),
        ("llama-3-100 llama-3-0020 llama-3-3", {"llama-3-*": [3, 20, 100]}),
        ("sft100 sft20 sft3", {"sft*": [3, 20, 100]}),
        ("gpt-4 gpt-5", {}),
        ("qwen-7b qwen-14b qwen-32b", {}),
        ("m-seed-1 m-seed-2 m-seed-3", {}),
        ("m/temperature=0.2 m/temperature=0.6 m/temperature=0.8", {}),
        ("step-1 step-01", {}),
    ],
)
def test_steps_in_names(database, names, expected):
    assert series_of(database, names.split()) == expected


def test_steps_in_a_kept_column(database):
    steps = [("late", "900"), ("early", "50"), ("mixed", "1"), ("mixed", "2"), ("odd", "nan")]
    steps += [("a5", "5"), ("a70", "70")]
    samples = [{"model": model, "extra": {"step": step, "n": "3"}} for model, step in steps]
    assert series_of(database, dict(steps), samples) == {"*": [50, 900], "a*": [5, 70]}


def test_natural_order(database):
    names = ["a", "a2", "a2-9", "a2-10", "a010", "a11", "b1"]
    query = "FROM unnest(?) AS names(name) ORDER BY natural_order(name)"
    assert [row["name"] for row in database.rows(query, [names[::-1]])] == names
