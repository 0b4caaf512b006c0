"""Every command, view and column has help and a place in the manual."""

import re
import runpy
import subprocess

import pytest

import cqbench
from cqbench.cli import SECTIONS, cli
from cqbench.core.locations import Location
from cqbench.inputs import limits
from cqbench.inputs.samples import SETTINGS
from cqbench.store.store import connect
from tests.docs.examples import PAGES, page_id
from tests.support import ROOT, command_line

VIEW_PAGES = [ROOT / f"docs/reference/{kind}views.md" for kind in ("", "suite-", "study-")]


def commands(group, prefix="cqbench"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield pytest.param(command, id=f"{prefix} {name}")


@pytest.mark.parametrize("command", list(commands(cli)))
def test_command_has_help(command):
    options = [each for each in command.params if each.param_type_name == "option"]
    assert command.help
    assert all(option.help for option in options)


def test_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/command_reference.py"))
    assert generator["PAGE"].read_text() == generator["reference"](), "run `make docs-commands`"


def test_help_lists_the_commands_in_groups_and_imports_no_heavy_library():
    python, *arguments = command_line("--help")
    done = subprocess.run(
        [python, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    _, *sections = done.stdout.partition("Options:")[2].split("\n\n")
    assert {
        section.partition(":")[0]: re.findall(r"^  (\S+)", section, re.MULTILINE)
        for section in sections
    } == {heading: [each.name for each in own] for heading, own in SECTIONS.items()}
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "click" in imported
    assert imported & {"duckdb", "matplotlib", "numpy", "pyarrow", "pydantic", "ray"} == set()


def test_input_limits_and_settings_are_the_documented_ones():
    page = (ROOT / "docs/reference/limits.md").read_text().partition("## Analysis")[0]
    assert re.findall(r"\| (\d.*) \|$", page, re.MULTILINE) == [
        f"{limits.ROW_BYTES >> 20} MiB",
        f"{limits.ARRAY_BYTES >> 20} MiB",
        f"{limits.ROW_BYTES >> 20} MiB plus {limits.EXPANSION} times its own size",
        *(f"{limit:,}" for limit in (limits.ROWS, limits.SAMPLES_A_TASK, limits.MODELS)),
    ]
    page = (ROOT / "docs/reference/predictions.md").read_text()
    assert [name for name in SETTINGS if f"`{name}`" not in page] == []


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
    inherited["sample_outcomes"] = inherited["gates"] + documented["gates"]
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


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_pages_that_the_source_names_exist():
    files = [ROOT / "Dockerfile", ROOT / "pyproject.toml", *ROOT.glob("cqbench/**/*.py")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
