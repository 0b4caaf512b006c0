"""Registers cqbench's task, scorer and metric. Inspect imports this through its entry point.

Every `inspect` command does so, whatever it runs, so each function imports its own work.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from inspect_ai import Task, task
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState, generate

from cqbench.core.errors import CqbenchError


@metric(scores="unreduced")
def rates() -> Metric:
    """The rates that `cqbench sweep` gives for these answers, pooled and by language."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from cqbench.integrations.inspect.rates import rates_of

        return rates_of(scores)

    return compute


@scorer(name="cqbench", metrics=[accuracy(), stderr(), rates()])
def cqbench_scorer(
    benchmark: str | None = None,
    languages: str | list[str] | None = None,
    protocol: str | None = None,
    rules: str | None = None,
    mappings: str | None = None,
) -> Scorer:
    """1 for a clean answer, otherwise 0. Each option defaults to what the log was run with."""
    from cqbench.integrations.inspect.scoring import SampleScorer
    from cqbench.integrations.inspect.settings import Settings

    sample_scorer = SampleScorer(Settings.of(benchmark, languages, protocol, rules, mappings))

    async def score(state: TaskState, target: Target) -> Score:
        with _one_message():
            return await sample_scorer.score(state)

    return score


@task(name="cqbench")
def cqbench_task(
    benchmark: str = "starter",
    languages: str | list[str] | None = None,
    protocol: str = "corrected",
    rules: str | None = None,
    mappings: str | None = None,
) -> Task:
    """Ask for each function of a benchmark. The options are those of `cqbench sweep`."""
    from cqbench.integrations.inspect.dataset import dataset_of
    from cqbench.integrations.inspect.settings import Settings

    with _one_message():
        dataset = dataset_of(Settings.of(benchmark, languages, protocol, rules, mappings))
    # A request that failed counts as an empty answer, as it does in a sweep.
    return Task(dataset, solver=generate(), scorer=cqbench_scorer(), score_on_error=True)


@contextmanager
def _one_message() -> Iterator[None]:
    """Raise cqbench's errors as the one kind that Inspect prints without a traceback."""
    try:
        yield
    except CqbenchError as error:
        from inspect_ai._util.error import PrerequisiteError
        from rich.markup import escape

        raise PrerequisiteError(escape(str(error))) from None
