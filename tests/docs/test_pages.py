"""Every command, view and column has help and a place in the manual."""

import re

import pytest

import cqbench
from cqbench.cli import cli
from cqbench.core.locations import Location
from cqbench.store.store import connect
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
VIEW_PAGES = [ROOT / "docs/reference/views.md", ROOT / "docs/reference/suite-views.md"]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def commands(group, prefix="cqbench"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield pytest.param(f"{prefix} {name}", command, id=f"{prefix} {name}")


@pytest.mark.parametrize(("name", "command"), list(commands(cli)))
def test_command(name, command):
    options = [each for each in command.params if each.param_type_name == "option"]
    assert command.help
    assert all(option.help for option in options)
    assert name in MANUAL
    assert [option.opts[0] for option in options if option.opts[0] not in MANUAL] == []


def test_views_and_columns():
    openings, bodies = zip(
        *(page.read_text().split("\n### ", 1) for page in VIEW_PAGES), strict=True
    )
    text = "\n".join(openings) + "".join(f"\n### {body}" for body in bodies)
    sections = re.split(r"^### `(\w+)`\n", text, flags=re.MULTILINE)
    documented = dict(zip(sections[1::2], sections[2::2], strict=True))
    with connect(Location.of("/"), {}) as database:
        views = {
            row["name"]: database.query(f"FROM {row['name']}").column_names
            for row in database.rows("SHOW TABLES")
        }
    assert set(documented) == set(views)
    # These mean the same everywhere, and are explained once, ahead of the views.
    shared = set(re.findall(r"`(\w+)`", sections[0]))
    inherited = {"gates": documented["verdicts"]}
    for view, columns in views.items():
        text = documented[view] + inherited.get(view, "")
        unexplained = [
            name
            for name in columns
            if re.sub(r"_(sum|mean|lo|hi)$", "", name) not in shared
            and name not in shared
            and f"`{re.sub('_(lo|hi)$', '', name)}`" not in text
            and f"`{name}`" not in text
        ]
        assert unexplained == [], view


def test_python_api():
    page = (ROOT / "docs/reference/python.md").read_text()
    assert [
        name for name in cqbench.__all__ if name not in page or not getattr(cqbench, name)
    ] == []


def test_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-model.jsonl").symlink_to(ROOT / "benchmark/baselines/hurried.jsonl")
    (tmp_path / "solutions.jsonl").symlink_to(ROOT / "benchmark/suites/solutions/coder.jsonl")
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["rewards"] == [1.0, 0.0]
    assert names["chances"]["pass_at_k"][0].as_py() == 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
