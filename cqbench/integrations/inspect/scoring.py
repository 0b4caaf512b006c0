"""Turns a sample of Inspect's into a score, for the scorer `cqbench/cqbench`."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cache

import anyio
from anyio import to_thread
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.integrations.inspect.batching import Batcher
from cqbench.integrations.inspect.settings import Settings
from cqbench.scoring.benchmark import OFFICIAL, Benchmark, fetched_release
from cqbench.scoring.sweep import chosen_languages
from cqbench.scoring.verdict import Finding, Verdict


@dataclass(frozen=True)
class _Run:
    benchmark: Benchmark
    task_counts: dict[str, int]  # of the languages to be scored
    batcher: Batcher


# Inspect makes a scorer for each model, and they share their analyzers.
_runs: dict[Settings, _Run] = {}


class SampleScorer:
    def __init__(self, given: Settings) -> None:
        self._given = given
        self._opening = anyio.Lock()
        _runs.clear()  # in a notebook, the tasks or the rules may have changed since the last run

    async def score(self, state: TaskState) -> Score:
        task_id = str(state.metadata.get("task_id", state.sample_id))
        run = await self._run_of(task_id, self._given.completed_from(state.metadata))
        if task_id not in run.benchmark.targets:
            raise InputError(
                f"{quoted(task_id)} is not a task of {run.benchmark.folder}. Name the benchmark "
                "whose task ids the samples have, with -S benchmark=FOLDER."
            )
        language = run.benchmark.targets[task_id].language
        if language not in run.task_counts:
            return Score.unscored(explanation=f"The option `languages` leaves out {language}.")
        reply = state.output.completion
        verdict = await run.batcher.score(task_id, reply)
        return Score(
            value=float(bool(verdict.clean_strict)),
            answer=verdict.code,
            explanation=_explanation(verdict),
            metadata={
                **asdict(verdict),
                "language": language,
                "submitted": bool(reply.strip()),
                "finish_reason": state.output.stop_reason if state.output.choices else "error",
                "task_counts": run.task_counts,
            },
        )

    async def _run_of(self, task_id: str, settings: Settings) -> _Run:
        async with self._opening:
            if settings.benchmark is None:
                is_official = task_id not in await to_thread.run_sync(_starter_ids)
                is_official = is_official and fetched_release().exists()
                settings = replace(settings, benchmark=OFFICIAL if is_official else "starter")
            if settings not in _runs:
                _runs.setdefault(settings, await to_thread.run_sync(_open, settings))
            return _runs[settings]


@cache
def _starter_ids() -> frozenset[str]:
    return frozenset(Benchmark.find("starter").targets)


def _open(settings: Settings) -> _Run:
    assert settings.benchmark is not None
    benchmark = Benchmark.find(settings.benchmark)
    counts = Counter(target.language for target in benchmark.targets.values())
    languages = sorted(chosen_languages(benchmark, settings.languages or ()))
    batcher = Batcher(settings.benchmark, settings.method)
    return _Run(benchmark, {language: counts[language] for language in languages}, batcher)


def _explanation(verdict: Verdict) -> str:
    """In Markdown, which Inspect's viewer renders."""
    paragraphs = [
        f"{'Clean' if verdict.clean_strict else 'Not clean'}. Status: `{verdict.status}`.",
        verdict.failure and f"The analysis failed: {verdict.failure}",
        "\n".join(map(_describe, verdict.findings)),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _describe(finding: Finding) -> str:
    classes = finding.odc_type or ", ".join(finding.cwes or ())
    message = " ".join(finding.message.split())
    return f"- Line {finding.line}, {finding.kind} `{finding.rule}` ({classes}): {message}"
