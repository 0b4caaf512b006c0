"""`cqbench sweep`: any number of models and samples, into one store."""

from collections.abc import Iterable

from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.locations import Location, PathLike
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import tell
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Given, find_sources
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS
from cqbench.scoring.baselines import Baselines
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.staging import stage, stage_dataset
from cqbench.scoring.storing import StoredModels, section_for
from cqbench.scoring.testing import Tester, require_runnable
from cqbench.store.store import Store
from cqbench.store.transaction import check_store, transaction


def sweep(
    predictions: Given,
    *,
    benchmark: PathLike | None = None,
    store: PathLike,
    languages: str | Iterable[str] = (),
    overwrite: bool = False,
    append: bool = False,
    rescore_baselines: bool = False,
    method: Method = Method(),  # noqa: B008
    columns: Columns = Columns(),  # noqa: B008
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Score the models that the store does not have yet, and return it open.

    `predictions` are files, folders or `NAME=PATH`, or a mapping from model name to path.
    Without a `benchmark`, the rows give their own tasks and languages. With `append`, a model
    that the store has gains the samples that it lacks.
    """
    require_type(bool, overwrite=overwrite, append=append, rescore_baselines=rescore_baselines)
    if append and overwrite:
        raise InputError("Give either --append or --overwrite, not both.")
    require_type(Resources, resources=resources)
    require_type(Method, method=method)
    tasks, location = Benchmark.find(benchmark), Location.of(store)
    sources = find_sources(predictions, columns, [location, *tasks.places])
    chosen = chosen_languages(tasks, languages)
    if not (sources or tasks.files_in("results") or rescore_baselines):
        raise InputError("There is nothing to score. Name at least one file of predictions.")
    section_for(location, check_store(location), tasks)
    if benchmark is None and (method.run_tests or rescore_baselines):
        raise InputError("--run-tests and --rescore-baselines need a --benchmark.")
    if method.run_tests:
        require_runnable(tasks, resources)
    known = chosen if benchmark or languages else ()  # otherwise only the rows can tell
    with Scratch() as scratch, Judge(tasks, method, known) as judge:
        if benchmark is None:
            staged = stage_dataset(sources, chosen, columns, scratch / "predictions")
        else:
            staged = stage(sources, tasks, chosen, columns, scratch / "predictions")
        baselines = Baselines(tasks, chosen, rescore=rescore_baselines)
        with transaction(location) as change:
            stored = StoredModels(change, tasks, judge)
            imported, rescored = baselines.updates(staged, stored.section, scratch / "baselines")
            held = {each.name: each for each in staged if append and each.name in stored.entries}
            others = [each for each in staged if each.name not in held]
            for each in others if append else ():
                tell(f"The store has no {quoted(each.name)} to append to, so it is a new model.")
            new = stored.select([*others, *rescored], overwrite=overwrite)
            new += stored.extend(list(held.values()), run_tests=method.run_tests)
            scored = stored.completed(judge.score(new, resources, change.checkpoints, scratch))
            tester = Tester(tasks, resources, change.checkpoints, scratch)
            if method.run_tests:
                scored = stored.tested(scored, [*staged, *rescored], tester)
            else:
                scored = stored.untested(scored, tester)
            stored.commit(scored | imported)
            return Store(location)


def chosen_languages(benchmark: Benchmark, given: str | Iterable[str]) -> set[str]:
    require_type(Iterable, languages=given)
    wanted = {given} if isinstance(given, str) else set(map(str, given))
    present = {target.language for target in benchmark.targets.values()}
    if not present:
        if unknown := wanted - LANGUAGES.keys():
            raise InputError(f"The language is {quoted(min(unknown))}. Give {NAMES_IN_WORDS}.")
        return wanted or set(LANGUAGES)
    if absent := wanted - present:
        raise InputError(
            f"The benchmark has no {' or '.join(sorted(absent))} tasks. It has "
            f"{', '.join(sorted(present))}."
        )
    return wanted or present
