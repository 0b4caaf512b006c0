import os

import pytest

from cqbench.cli import cli
from cqbench.generation import client
from tests.generation.server import serving


@pytest.fixture(autouse=True)
def no_keys_and_short_waits(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def output(tmp_path):
    return tmp_path / "answers.jsonl"


@pytest.fixture
def flags(server, output):
    return [f"--base-url={server.url}", "--model=org/m", f"--output={output}"]


@pytest.fixture
def generate(flags):
    """Runs the command in this process, for the starter's 20 Python tasks unless told otherwise."""

    def run(*more, languages=("python",)):
        chosen = [f"--language={language}" for language in languages]
        words = ["generate", "--benchmark=starter", *flags, *chosen, *map(str, more)]
        cli(words, standalone_mode=False)

    return run
