"""Every example of the README and the manual runs, and so does every one that was released."""

import re
import shutil
from pathlib import Path

import pytest

import cqbench
from tests.docs.examples import PAGES, blocks_of, commands_of, page_id, parse_command, run_page
from tests.support import ROOT

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parent / "released"
BLOCKS = {page: list(blocks_of(page)) for page in PAGES}
RUN = [
    page
    for page, blocks in BLOCKS.items()
    if any(block.language in ("sh", "python") and not block.why_not_run for block in blocks)
]
NOT_RUN = [block for blocks in BLOCKS.values() for block in blocks if block.why_not_run]


def test_no_block_escapes_under_another_language():
    known = ("sh", "python", "json", "sql", "toml", "yaml", "csv", "text")
    blocks = (block for blocks in BLOCKS.values() for block in blocks)
    assert [block.place for block in blocks if block.language not in known] == []


@pytest.mark.parametrize("page", RUN, ids=page_id)
def test_examples_run(page, folder):
    run_page(page)


@pytest.mark.parametrize("block", NOT_RUN, ids=lambda block: block.place)
def test_examples_that_cannot_run_parse(block):
    if block.language == "python":
        compile(block.text, block.place, "exec")
        return
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for _, words in commands_of(block):
        if words[0] == "make":
            assert words[1] in targets
        elif words[0] == "cqbench":
            parse_command(words[1:])
        elif words[:2] == ["docker", "run"]:  # the image's entry point is the command
            parse_command(words[words.index("cqbench") + 1 :])


def test_released_python_examples(folder):
    shutil.rmtree(folder / "results")
    names = run_page(RELEASED / "python.md")
    assert "my-model" in names["leaderboard"]["model"].to_pylist()
    assert len(names["costly"]) > 0
    assert names["chances"]["pass_at_k"][0].as_py() == 0.5
    assert names["rewards"] == [1.0, 0.0]


def test_released_sql_commands(folder):
    shutil.copytree(folder / "results", folder / "five")
    (folder / "question.sql").write_text("FROM rates")
    run_page(RELEASED / "sql.md")


@pytest.mark.parametrize("file", sorted(RELEASED.glob("questions/*")), ids=lambda file: file.stem)
def test_released_questions_have_answers(file, prepared):
    with cqbench.open_store(prepared / "results") as store:
        answer = store.sql(file.read_text())
    assert (len(answer) == 0) == (file.stem == "unsolved_tasks")  # the starter has none


def test_no_view_has_lost_a_released_column(prepared):
    with cqbench.open_store(prepared / "results") as store:
        for view, *columns in map(str.split, (RELEASED / "columns.txt").read_text().splitlines()):
            assert set(columns) - set(store.table(view).column_names) == set(), view
