"""Each analyzer through its own command line: the baselines, and the judge of the fast paths."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from cqbench.analyzers.protocols import CORRECTED
from cqbench.analyzers.semgrep import SEMGREP
from cqbench.core.paths import home
from cqbench.languages.c.clang import CLANG
from cqbench.languages.java.pmd import pmd_environment
from cqbench.languages.java.scripts.wrapping import wrap
from cqbench.languages.registry import LANGUAGES
from cqbench.languages.structure import python_environment
from cqbench.toolchain.install import ensure

# By the name of the sample's folder: (rule, line, column, message).
Findings = dict[str, list[tuple[str, int, int, str]]]

CORES = len(os.sched_getaffinity(0))
_CATEGORIES = ("bestpractices", "design", "errorprone", "multithreading", "performance")
_BRIEF_JVM = " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # halves the CPU time of one small file
_TIDY_LINE = re.compile(
    r"^\S*/submission\.c:(\d+):(\d+): (?:warning|error): (.*) \[(\S+)\]$", re.MULTILINE
)
# As `python -m pylint`, but like the product unable to import what came with pip.
_PYLINT = (
    "import site; site.setquit(); site.setcopyright(); site.sethelper(); import pylint; "
    "pylint.run_pylint()"
)


def write_file(root: Path, name: str, language: str, code: str) -> Path:
    file = root / language / name / LANGUAGES[language].file_name
    file.parent.mkdir(parents=True)
    text = "".join(f"{line.text}\n" for line in wrap(code)) if language == "java" else code
    file.write_bytes(text.encode())
    return file


@cache
def commands() -> Path:
    """Semgrep's whole command, and clang-tidy's static build, which starts sooner than ours."""
    folder = (home() / "tools").resolve() / "plain-commands"  # scripts record their real place
    if not (folder / "installed").exists():
        subprocess.run(
            [ensure(SEMGREP).python.resolve(), "-m", "venv", "--clear", folder], check=True
        )
        pins = [
            *SEMGREP.pypi["semgrep"],
            f"clang-tidy=={CLANG.versions['clang-tools']}",
            "setuptools<80",
        ]
        subprocess.run([folder / "bin/pip", "install", *pins], check=True, capture_output=True)
        (folder / "installed").touch()
    return folder


def pylint(paths: Iterable[Path], jobs: int = 1) -> Findings:
    environment = ensure(python_environment(CORRECTED))
    options = ["--rcfile", os.devnull, "--persistent=n", "--output-format=json", f"--jobs={jobs}"]
    # Comparing files with one another is quadratic, and no part of the benchmark.
    command = [
        environment.python,
        "-P",
        "-S",
        "-c",
        _PYLINT,
        *options,
        "--disable=duplicate-code,cyclic-import",
    ]
    output = _run([*command, *paths], PYTHONPATH=environment.packages("pylint"), PYTHONHASHSEED=0)
    return _by_folder(
        (m["path"], m["symbol"], m["line"], m["column"], m["message"]) for m in json.loads(output)
    )


def pmd(path: Path, threads: int = 0, *, brief: bool = False) -> Findings:
    prefix = ensure(pmd_environment()).prefix
    rules = ",".join(f"category/java/{category}.xml" for category in _CATEGORIES)
    options = [
        "--no-cache",
        "--no-progress",
        f"--threads={threads}",
        "--format=json",
        f"--rulesets={rules}",
    ]
    output = _run(
        [prefix / "libexec/pmd/bin/pmd", "check", *options, f"--dir={path}"],
        PATH=f"{prefix}/lib/jvm/bin:{os.defpath}",
        PMD_JAVA_OPTS="-Dpmd.error_recovery" + _BRIEF_JVM * brief,
    )
    return _by_folder(
        (file["filename"], v["rule"], v["beginline"], v["begincolumn"], v["description"])
        for file in json.loads(output)["files"]
        for v in file["violations"]
    )


def clang_tidy(file: Path) -> Findings:
    [binary] = commands().glob("lib/*/site-packages/clang_tidy/data/bin/clang-tidy")
    sysroot = ensure(CLANG).prefix / "x86_64-conda-linux-gnu/sysroot"
    output = _run(
        [binary, "--quiet", "--checks=*", file, "--", f"--sysroot={sysroot}", "-ferror-limit=0"]
    )
    return _by_folder(
        (file, rule, line, column, message)
        for line, column, message, rule in _TIDY_LINE.findall(output)
    )


def semgrep(path: Path, rules: Path, jobs: int = 1) -> Findings:
    offline = ["--metrics=off", "--disable-version-check"]
    options = [
        "--no-git-ignore",
        "--no-rewrite-rule-ids",
        "--json",
        "--quiet",
        f"--jobs={jobs}",
        f"--config={rules}",
    ]
    binaries = commands() / "bin"
    output = _run(
        [binaries / "semgrep", "scan", *offline, *options, path], PATH=f"{binaries}:{os.defpath}"
    )
    return _by_folder(
        (match["path"], match["check_id"], match["start"]["line"], match["start"]["col"], "")
        for match in json.loads(output)["results"]
    )


def _run(command: Sequence[object], **variables: object) -> str:
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "HOME": folder,
            "LC_ALL": "C.UTF-8",
            **{name: str(value) for name, value in variables.items()},
        }
        done = subprocess.run(
            list(map(str, command)), env=env, cwd=folder, capture_output=True, check=False
        )
    if not done.stdout and done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr.decode()[-2000:]}")
    return done.stdout.decode(errors="replace")


def _by_folder(found: Iterable[tuple[str | Path, str, int | str, int | str, str]]) -> Findings:
    findings: Findings = defaultdict(list)
    for path, rule, line, column, message in found:
        findings[Path(path).parent.name].append((rule, int(line), int(column), message))
    return findings
