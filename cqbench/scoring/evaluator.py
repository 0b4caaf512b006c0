"""The public `Evaluator`: scores strings in the caller's process, with warm analyzers."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, Literal, Self, TypeVar

from pydantic import ValidationError

from cqbench.core.digests import code_key
from cqbench.core.errors import CqbenchError, InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.forks import finalize_here
from cqbench.core.locations import PathLike
from cqbench.engine.gathering import CLOSED, Gatherer, Request
from cqbench.engine.jobs import Resources
from cqbench.inputs.records import well_formed
from cqbench.inputs.replies.extraction import continued_code, extract_code
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS, language_named, language_of_reply
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.lanes import ScoringLanes
from cqbench.scoring.live_job import LiveJob
from cqbench.scoring.live_judge import LiveJudge, Row
from cqbench.scoring.method import Method
from cqbench.scoring.task_tests import SHAPE, TESTED_LANGUAGE, TESTS, Tests
from cqbench.scoring.verdict import Verdict
from cqbench.toolchain.suite_pins import SANDBOX

_NO_TASK = ""  # in place of an id, since SQL joins no nulls
_TEST_SECONDS = 0.02  # typical for one sample

Item = TypeVar("Item")
GivenTests = str | Mapping[str, Any] | None  # as in a task's `tests`


class Evaluator:
    """Gives the verdicts of the command line, one string or one batch at a time.

    Calls from many threads are gathered into shards, and repeats are answered from memory. A call
    may be interrupted, and a forked child starts analyzers of its own.
    """

    def __init__(
        self,
        benchmark: PathLike | None = "starter",
        method: Method = Method(),  # noqa: B008
        resources: Resources = Resources(workers=1),  # noqa: B008
        *,
        only_tests_libraries: bool = False,
    ) -> None:
        """With no `benchmark` there are no tasks, and the rules are the default ones.

        With `only_tests_libraries`, a sample's own imports install and add no library.
        """
        require_type(Resources, resources=resources)
        found = Benchmark.find(benchmark)
        self._targets, self._signatures = found.targets, found.tasks["signature"].to_pylist()
        judge = Judge(found, method)
        self._rulebook, self._job = judge.rulebook, LiveJob(judge.analysis)
        self._judge = LiveJudge(judge, found.tasks, only_tests_libraries=only_tests_libraries)
        self._tests = found.tests if method.run_tests else None
        self._resources = resources
        scored = {target.language for target in self._targets.values()} or set(LANGUAGES)
        self._languages = sorted(scored & set(self._rulebook.scanned_languages or scored))
        self._gatherers: dict[int, Gatherer] = {}  # by process id
        self._closed = False
        self._gatherer()

    @property
    def has_tasks(self) -> bool:
        return bool(self._targets)

    @property
    def task_ids(self) -> list[str]:
        return list(self._targets)

    def score(
        self, task_id: str, text: str, *, extract: bool = False, tests: GivenTests = None
    ) -> Verdict:
        """Score code for a task; with `extract`, the code in a raw reply."""
        return self.score_batch([(task_id, text)], extract=extract, tests=[tests])[0]

    def score_text(
        self,
        text: str,
        language: str | None = None,
        *,
        extract: bool = False,
        tests: GivenTests = None,
    ) -> Verdict:
        """Score code that answers no task. A raw reply's fence may give the language."""
        return self.score_batch(
            [(None, text)], language=[language], extract=extract, tests=[tests]
        )[0]

    def score_batch(
        self,
        samples: Iterable[tuple[str | None, str]],
        *,
        language: str | Sequence[str | None] | None = None,
        extract: bool = False,
        tests: Sequence[GivenTests] | Literal[False] | None = None,
        prompts: Sequence[str | None] | None = None,
    ) -> list[Verdict]:
        """Score (task id, text) pairs, in order. Much quicker than one call after another.

        The id is None for a text that answers no task. `language` is then its language: one for
        all samples, or a list. `tests` is a list too, of tests in place of each task's, or False
        to run none. With `extract`, a text may continue the code in its item of `prompts`.
        """
        if self._closed:
            raise CqbenchError(CLOSED)
        require_type(bool, extract=extract)
        if isinstance(samples, str | Mapping) or not isinstance(samples, Iterable):
            raise InputError(
                f"`samples` is {quoted(samples)}. Give a list of (task id, text) pairs."
            )
        samples = list(samples)
        if isinstance(language, str):
            language = [language] * len(samples)
        named = _one_each("language", language, len(samples))
        asked = _one_each("prompts", prompts, len(samples))
        rows = [
            self._row(number, sample, named[number], asked[number], extract)
            for number, sample in enumerate(samples)
        ]
        if tests is not False:
            for row, given in zip(rows, _one_each("tests", tests, len(rows)), strict=True):
                row["tests"] = self._tests_for(row, given)
        self._rulebook.require_rules_for({row["language"] for row in rows})
        verdicts = self._gatherer().call(list(map(self._request, rows)))
        return [
            replace(verdict, code=row["code"], findings=list(verdict.findings))
            for verdict, row in zip(verdicts, rows, strict=True)
        ]

    def warm_up(self) -> None:
        """Install and start the analyzers, and any sandbox, now and not at their first use."""
        samples = [(None, LANGUAGES[language].faulty_sample) for language in self._languages]
        tested = self._tests is not None
        tests = ["pass" if tested and each == TESTED_LANGUAGE else None for each in self._languages]
        self.score_batch(samples, language=self._languages, tests=tests)

    def close(self) -> None:
        """End this process's analyzers. A call that is under way in another thread raises."""
        self._closed = True
        if gatherer := self._gatherers.get(os.getpid()):
            gatherer.close()
        self._judge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _gatherer(self) -> Gatherer:
        pid = os.getpid()
        if pid not in self._gatherers:
            partitions = self._languages + [SANDBOX.name] * (self._tests is not None)
            lanes = ScoringLanes(self._judge, self._job, partitions, self._resources)
            gatherer = Gatherer(lanes, cache=self._resources.cache)
            finalize_here(self, gatherer.dismiss).atexit = False
            # Another thread may have made one too, or closed the evaluator.
            if self._gatherers.setdefault(pid, gatherer) is not gatherer or self._closed:
                gatherer.close()
        return self._gatherers[pid]

    def _request(self, row: Row) -> Request:
        key = row["task_id"], row["key"], row["tests"] and row["tests"].digest
        seconds = self._job.seconds_each(row["language"]) + _TEST_SECONDS * bool(row["tests"])
        return Request(key, row["language"], seconds, row)

    def _tests_for(self, row: Row, given: GivenTests) -> Tests | None:
        if given is None:
            return (self._tests or {}).get(row["task_id"])
        if self._tests is None:
            raise InputError("Tests are run only with Method(run_tests=True).")
        if row["language"] != TESTED_LANGUAGE:
            name = row["task_id"] or f"sample {row['sample']}"
            raise InputError(f"Only Python's tests can be run, and {name} is not Python.")
        try:
            return TESTS.validate_python(given)
        except ValidationError:
            raise InputError(
                f"The tests of sample {row['sample']} are {quoted(given)}. {SHAPE}"
            ) from None

    def _row(
        self,
        number: int,
        sample: tuple[str | None, str],
        language: str | None,
        prompt: str | None,
        extract: bool,
    ) -> Row:
        if isinstance(sample, str | Mapping) or not isinstance(sample, Sized) or len(sample) != 2:
            raise InputError(f"Sample {number} is {quoted(sample)}. Give a (task id, text) pair.")
        task_id, text = sample
        target = self._targets.get(task_id) if isinstance(task_id, str) else None
        if target is None and task_id is not None:
            remedy = (
                "`task_ids` lists the benchmark's" if self._targets else "There is no benchmark"
            )
            raise InputError(f"Unknown task id {quoted(task_id)}. {remedy}.")
        if not isinstance(text, str):
            name = task_id or f"sample {number}"
            raise InputError(f"The text for {name} is not a string but {quoted(text)}.")
        position, language, function = target or (
            None,
            self._language(language, text, extract),
            None,
        )
        syntax = LANGUAGES[language].reply_syntax
        if extract and prompt is not None:
            signature = "" if position is None else self._signatures[position]
            text = continued_code(text, syntax, function, prompt, signature or "")
        elif extract:
            text = extract_code(text, syntax, function)
        code = well_formed(text)
        return {
            "task_id": task_id or _NO_TASK,
            "sample": number,
            "submitted": True,
            "code": code,
            "key": code_key(language, code),
            "position": position,
            "language": language,
            "name": function,
            "tests": None,
        }

    def _language(self, given: object, text: str, extract: bool) -> str:
        """Whatever a reply names or leaves out, it is scored: the caller is not at fault."""
        if given is None and extract:
            scanned = self._rulebook.scanned_languages or LANGUAGES
            named = language_of_reply(text) or ""
            return next(each for each in (named, *LANGUAGES) if each in scanned)
        if language := language_named(given):
            return language
        raise InputError(f"`language` is {quoted(given)}. Without a task, give {NAMES_IN_WORDS}.")


def _one_each(name: str, given: Sequence[Item] | None, count: int) -> Sequence[Item | None]:
    if given is None:
        return [None] * count
    if not isinstance(given, list | tuple) or len(given) != count:
        raise InputError(f"Give `{name}` a list with an item for each sample.")
    return given
