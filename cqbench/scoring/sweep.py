"""Any number of models and samples, into one store."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location, PathLike
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.jobs import Resources
from cqbench.inputs.sources import Given, Source, find_sources
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.importing import import_results
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.predictions import Columns
from cqbench.scoring.staging import Staged, stage
from cqbench.store import writer
from cqbench.store.manifest import ModelEntry, Scoring
from cqbench.store.store import Store, open_store


def sweep(
    predictions: Given,
    *,
    benchmark: PathLike,
    store: PathLike,
    languages: Iterable[str] = (),
    overwrite: bool = False,
    rescore_baselines: bool = False,
    method: Method = Method(),  # noqa: B008
    columns: Columns = Columns(),  # noqa: B008
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Score the models that the store does not have yet, and return it open.

    `predictions` are files, folders or `NAME=PATH`, or a mapping from model name to path.
    """
    sources = find_sources(predictions)
    tasks, location = Benchmark.find(benchmark), Location.of(store)
    chosen = _languages(tasks, set(languages))
    if not (sources or tasks.files_in("results") or rescore_baselines):
        raise InputError("There is nothing to score. Name at least one file of predictions.")
    writer.check_store(location, tasks)
    judge = Judge(tasks, method, chosen)
    with Scratch() as scratch:
        staged = stage(sources, tasks, chosen, columns, scratch / "predictions")
        if rescore_baselines:
            baselines = _baseline_code(tasks, staged)
            staged |= stage(baselines, tasks, chosen, Columns(), scratch / "baselines")
        with writer.writing(location):
            manifest = writer.check_store(location, tasks)
            held = manifest.models if manifest else {}
            replaceable = {source.model() for source in baselines} if rescore_baselines else set()
            new = _not_held(staged, held, judge.scoring, replaceable, overwrite=overwrite)
            additions = _import_baselines(tasks, chosen, staged, held, scratch / "results")
            additions |= judge.score(new, resources, writer.checkpoints(location), scratch)
            # Without analyzers there is nothing to rank by, so the ranks stay as they were.
            kept = manifest.ranked_scoring if manifest and method.structural_only else None
            writer.commit(location, tasks, kept or judge.scoring, additions)
            writer.checkpoints(location).delete()
    return open_store(store)


def _languages(benchmark: Benchmark, wanted: set[str]) -> set[str]:
    present = {target.language for target in benchmark.targets.values()}
    if absent := wanted - present:
        raise InputError(
            f"The benchmark has no {' or '.join(sorted(absent))} tasks. It has "
            f"{', '.join(sorted(present))}."
        )
    return wanted or present


def _baseline_code(benchmark: Benchmark, own: Collection[str]) -> list[Source]:
    """The code behind the benchmark's results; all its code, if it has no results."""
    code, results = benchmark.files_in("baselines"), benchmark.files_in("results")
    names = [name for name in results or code if name not in own]
    if not code or (missing := [name for name in names if name not in code]):
        wanted = ", ".join(missing) if code else "any baseline"
        raise InputError(
            f"{benchmark.folder / 'baselines'} has no code for {wanted}. Leave out "
            "--rescore-baselines, "
            "or use a benchmark that has it, such as the one from `cqbench fetch`."
        )
    return [Source(code[name], name) for name in names]


def _not_held(
    staged: Mapping[str, Staged],
    held: Mapping[str, ModelEntry],
    scoring: Scoring,
    baselines: Collection[str],
    *,
    overwrite: bool,
) -> list[Staged]:
    """The models to score. Refuses to lose what the store holds under one of their names."""
    faults, new = Faults(), []
    for name, model in staged.items():
        entry = held.get(name)
        if entry is None or overwrite or (entry.origin == "imported" and name in baselines):
            new.append(model)
        elif conflict := _conflict(entry, model, scoring):
            remedy = "Add --overwrite to replace it, or give the model another name with NAME=PATH."
            faults.add(", ".join(model.inputs), f"the store has {quoted(name)} {conflict}", remedy)
        elif set(model.languages) > set(entry.languages):
            new.append(model)
    faults.check()
    if kept := len(staged) - len(new):
        tell(f"Already in the store: {counted(kept, 'model')}.")
    return new


def _conflict(entry: ModelEntry, model: Staged, scoring: Scoring) -> str | None:
    held, wanted = set(entry.languages), set(model.languages)
    if entry.origin == "imported":
        return "as a baseline of the benchmark"
    if entry.content_digest != model.content_digest:
        return "with other predictions"
    if entry.scoring != scoring:
        return (
            f"under another protocol or rule set ({entry.scoring.protocol}, "
            f"{entry.scoring.rule_set})"
        )
    if not (held <= wanted or wanted <= held):
        return f"for {', '.join(entry.languages)}, which a wider --language would keep"
    return None


def _import_baselines(
    benchmark: Benchmark,
    languages: set[str],
    own: Collection[str],
    held: Mapping[str, ModelEntry],
    scratch: Path,
) -> dict[str, writer.Addition]:
    additions: dict[str, writer.Addition] = {}
    for name, file in benchmark.files_in("results").items():
        entry = held.get(name)
        covered = set(entry.languages) if entry else set()
        if (
            name not in own
            and not languages <= covered
            and (entry is None or entry.origin == "imported")
        ):
            folder = scratch / str(len(additions))
            additions[name] = import_results(
                file, name, folder, benchmark.targets, languages | covered
            )
    return additions
