"""`suites prompts` and `suites generate`, from a model to its verdicts."""

import pytest

from cqbench.cli import cli
from cqbench.core.errors import InputError
from cqbench.suites.problems import EXAMPLE, Problems
from tests.generation.server import completion, serving
from tests.support import ask, read_rows, reply_with, write_rows

ROWS = read_rows(EXAMPLE / "problems.jsonl")[:2]
IDS = [row["metadata"]["problem_id"] for row in ROWS]
SETUP = "import pandas as pd\ndf, cap = pd.DataFrame({'days_late': [4]}), 5"
VERDICTS = {"solutions": "passed FROM correctness", "tests": "ref_pass FROM faithfulness"}


def respond(body):
    """Whatever the problem, a reply that is right for the first one only."""
    *system, user = body["messages"]
    if "4 to 10 tests" in user["content"]:
        assert any(row["prompt"] in user["content"] for row in ROWS)
        return completion(reply_with({"setup": SETUP, "check": "assert result.fee[0] == 1"}))
    assert system
    assert user["content"] in [row["prompt"] for row in ROWS]
    return completion(f"```python\n{ROWS[0]['reference_code']}```")


@pytest.fixture
def suites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "problems.jsonl", ROWS)
    return lambda *words: cli(
        ["suites", *words, "--problems=problems.jsonl"], standalone_mode=False
    )


def verdicts(role):
    return ask("store", f"SELECT model, instance_id, sample, {VERDICTS[role]} ORDER BY ALL")


EXPECTED = [("m", number, sample, number == IDS[0]) for number in IDS for sample in (0, 1)]


@pytest.mark.parametrize(("role", "other"), [("solutions", "tests"), ("tests", "solutions")])
def test_generate_judges_the_answers(role, other, suites):
    with serving() as server:
        server.respond = lambda request: respond(request.body)
        words = ["generate", f"--base-url={server.url}", "--model=m", "-n2", "--output=a.jsonl"]
        suites(*words, f"--role={role}", "--temperature=0.6", "--store=store")
        with pytest.raises(InputError, match="`role`"):
            suites(*words, f"--role={other}", "--temperature=0.6")
    assert verdicts(role) == EXPECTED


@pytest.mark.parametrize(
    ("role", "judge"), [("solutions", "correctness"), ("tests", "faithfulness")]
)
def test_the_results_of_a_batch_are_judged(role, judge, suites, tmp_path):
    suites("prompts", f"--role={role}", "--model=m", "-n2", "--output=requests.jsonl")
    results = [
        {"custom_id": row["custom_id"], "response": {"body": respond(row["body"])[1]}}
        for row in read_rows("requests.jsonl")
    ]
    suites(judge, str(write_rows(tmp_path / "m.jsonl", results[::-1])), "--store=store")
    assert verdicts(role) == EXPECTED


def test_only_asking_needs_a_prompt(suites, tmp_path):
    before = Problems.find("problems.jsonl").digest
    write_rows(tmp_path / "problems.jsonl", [row | {"prompt": None} for row in ROWS])
    assert Problems.find("problems.jsonl").digest == before
    with pytest.raises(InputError, match="has no `prompt`"):
        suites("prompts", "--model=m", "--output=requests.jsonl")
