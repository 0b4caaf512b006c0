"""A language's catalogue.txt lists what its pinned defect analyzer can report.

A line has the name under which a rule is reported, and may add its id or a former name.
After a change of pins, `python -m tests.languages.test_catalogue` writes it anew.
"""

import re
import subprocess
from zipfile import ZipFile

import pytest

from cqbench.analyzers.protocols import CORRECTED
from cqbench.languages.c.clang import CLANG
from cqbench.languages.java.pmd import pmd_environment
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.languages.structure import python_environment

PYLINT = """
from pylint.lint import PyLinter
linter = PyLinter()
linter.load_default_plugins()
for message in linter.msgs_store.messages:
    if message.default_enabled:
        print(message.symbol, message.msgid)
"""


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def pylint():
    environment = python_environment(CORRECTED)
    variables = {"PYTHONPATH": environment.packages("pylint")}
    return output(environment.python, "-c", PYLINT, env=variables).splitlines()


def pmd():
    [jar] = pmd_environment().prefix.glob("libexec/pmd/lib/pmd-java-*.jar")
    with ZipFile(jar) as files:
        for category in ("bestpractices", "design", "errorprone", "multithreading", "performance"):
            text = files.read(f"category/java/{category}.xml").decode()
            for tag in re.findall(r"<rule\s[^>]*>", text):
                given = dict(re.findall(r'(\w+)="(.*?)"', tag))
                yield f"{given['ref']} {given['name']}" if "ref" in given else given["name"]


def clang_tidy():
    tools = CLANG.prefix / "bin"
    checks = output(tools / "clang-tidy", "--config={}", "--checks=*", "--list-checks").split()[2:]
    enabled = output(tools / "diagtool", "show-enabled", "-xc", "/dev/null")
    warnings = [*re.findall(r"\[-W(.+)\]", enabled), "error", "warning"]
    return [*checks, *(f"clang-diagnostic-{name}" for name in warnings)]


ANALYZERS = {"python": pylint, "java": pmd, "c": clang_tidy}


def listing(language):
    return "".join(f"{line}\n" for line in sorted(set(ANALYZERS[language]())))


@pytest.mark.parametrize("language", DEFECTS)
def test_the_catalogue_is_the_analyzers_own(language):
    assert (LANGUAGES[language].folder / "catalogue.txt").read_text() == listing(language)


if __name__ == "__main__":
    for name in ANALYZERS:
        (LANGUAGES[name].folder / "catalogue.txt").write_text(listing(name))
