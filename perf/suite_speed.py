"""`suites` beside the plain ways, in one run: `python -m perf.suite_speed DS1000 [PART...]`.

DS1000 is a folder with `ds1000.jsonl.gz`, `seaborn-data/` and the published `answers/`.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import cqbench
from cqbench.core.locations import Location
from cqbench.inputs.answers import Columns
from cqbench.suites.problems import PROBLEMS_FILE, Problems
from cqbench.suites.solutions import stage_solutions
from cqbench.suites.suite import Suite, Test, suite_in_reply
from perf.measure import seconds, show, workspace
from perf.plain_python import in_forks, in_fresh_interpreters

WRITTEN = Path(__file__).parent.parent / "tests/cases/suites/model-written.jsonl"
TESTS_A_PROBLEM = 2700  # in the public data set, over its three models
_ARRAY_TESTS, _OTHER_TESTS = 10_000, 1000

Tests = list[tuple[int, Test]]


def written_tests(problems: Problems) -> dict[str, Tests]:
    """By library."""
    tests: dict[str, Tests] = defaultdict(list)
    for row in map(json.loads, WRITTEN.read_bytes().splitlines()):
        library = problems.by_id[row["instance_id"]].library
        own = suite_in_reply(row["raw_text"]).tests if row["sample"] == 0 else ()
        tests[library] += [(row["instance_id"], test) for test in own]
    return tests


def distinct(test: Test, number: int) -> Test:
    return Test(f"{test.setup}\n_variant = {number}", f"{test.check}\n_variant += {number}")


def rollout(instance_id: int, tests: Iterable[Test], prose: str = "") -> dict[str, object]:
    reply = f"{prose}\n```json\n{Suite(tuple(tests)).canonical}\n```"
    return {"instance_id": instance_id, "raw_text": reply}


def write(file: Path, rows: Iterable[dict[str, object]]) -> Path:
    with file.open("w") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)
    return file


def _flags(folder: Path, problems: Problems, name: str) -> list[object]:
    return ["--problems", problems.file, "--store", folder / name, "--no-cache", "--workers=2"]


def _tests_a_second(folder: Path, problems: Problems, name: str, tests: Tests, size: int) -> float:
    variants = range(size // len(tests))
    rows = [rollout(id_, [distinct(test, n)]) for id_, test in tests for n in variants]
    file = write(folder / f"{name}.jsonl", rows)
    return len(rows) / seconds("suites", "faithfulness", file, *_flags(folder, problems, name))


def tests(folder: Path, problems: Problems) -> None:
    written = written_tests(problems)
    for library in ("Pandas", "Numpy"):
        ours = _tests_a_second(folder, problems, library, written[library], _ARRAY_TESTS)
        sample = 3 * written[library]
        started = time.perf_counter()
        in_fresh_interpreters(problems, sample)
        plain = len(sample) / (time.perf_counter() - started)
        show(f"distinct {library} tests", f"{ours / plain:.1f}x: {ours:.0f} a second, {plain:.1f}")


def whole(folder: Path, problems: Problems) -> None:
    counts, total = Counter(each.library for each in problems.by_id.values()), 0.0
    for library, own in written_tests(problems).items():
        size = _ARRAY_TESTS // 2 if library in ("Pandas", "Numpy") else _OTHER_TESTS
        rate = _tests_a_second(folder, problems, f"all-{library}", own, size)
        hours = counts[library] * TESTS_A_PROBLEM / rate / 3600
        show(library, f"{rate:.0f} tests a second: {hours:.1f} h")
        total += hours
    show("the whole data set, were every test distinct", f"{total:.1f} h")


def correctness(folder: Path, problems: Problems) -> None:
    answers = Path(problems.file.path).parent / "answers"
    for model in stage_solutions(answers, problems, Columns(), Location.of(folder)):
        kept = [r for r in model.rows() if problems.by_id[r["instance_id"]].library != "Pytorch"]
        name = model.model.name
        file = write(folder / f"{name}.jsonl", kept)
        ours = seconds("suites", "correctness", file, *_flags(folder, problems, name))
        started = time.perf_counter()
        in_forks(problems, {row["instance_id"]: row["code"] for row in kept})
        plain = time.perf_counter() - started
        show(f"{len(kept)} of {name}", f"{plain / ours:.2f}x: {ours:.1f} s, {plain:.0f} s")


def agreement(folder: Path, problems: Problems) -> None:
    written = written_tests(problems)["Pandas"]
    id_ = written[0][0]
    own, code = [test for each, test in written if each == id_], problems.by_id[id_].reference_code
    suites = [rollout(id_, (distinct(test, n) for test in own)) for n in range(100)]
    solutions: list[dict[str, object]] = [
        {"instance_id": id_, "extracted_code": f"{code}\n_solution = {n}"} for n in range(100)
    ]
    files = write(folder / "s.jsonl", solutions), "--suites", write(folder / "t.jsonl", suites)
    taken = seconds("suites", "agreement", *files, *_flags(folder, problems, "agreement"))
    runs = 100 * 100 * len(own)
    show(f"100 x 100 on one pandas problem, {runs:,} runs", f"{taken:.0f} s, {runs / taken:.0f}/s")


def small(folder: Path, problems: Problems) -> None:
    file = write(
        folder / "ten.jsonl", (rollout(i, [t]) for i, t in written_tests(problems)["Pandas"][:10])
    )
    taken = seconds("suites", "faithfulness", file, *_flags(folder, problems, "ten"))
    started = time.perf_counter()
    cqbench.judge_faithfulness(file, problems=problems.file.path, store=folder / "python").close()
    show("10 tests", f"{taken:.1f} s; from Python {time.perf_counter() - started:.1f} s")


_PARTS: dict[str, Callable[[Path, Problems], None]] = {
    part.__name__: part for part in (tests, correctness, agreement, whole, small)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ds1000", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(_PARTS))
    arguments = parser.parse_args()
    for name in arguments.parts or _PARTS:
        with workspace() as scratch:
            _PARTS[name](scratch, Problems.find(arguments.ds1000 / PROBLEMS_FILE))
