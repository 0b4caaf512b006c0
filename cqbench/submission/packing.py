"""What goes into the parcel of each command that can be submitted."""

from collections.abc import Mapping, Sequence
from typing import Any

from cqbench.core.errors import InputError
from cqbench.core.locations import Location, is_uri
from cqbench.languages.registry import DEFECTS
from cqbench.scoring.benchmark import Benchmark, reference_author
from cqbench.scoring.mappings import file_names
from cqbench.scoring.storing import section_for
from cqbench.store.transaction import check_store
from cqbench.submission.parcel import Parcel
from cqbench.suites.problems import SEABORN_FOLDER, Problems


def pack_sweep(predictions: Sequence[str], options: Mapping[str, Any]) -> Parcel:
    parcel = Parcel(["sweep"], predictions, options)
    benchmark = None if is_uri(options["--benchmark"] or "") else _add_benchmark(parcel)
    _add_rulebook(parcel)
    if parcel.store:
        manifest = check_store(parcel.store)
        if benchmark:
            section_for(parcel.store, manifest, benchmark)
    return parcel


def pack_suites(job: str, inputs: Sequence[str], options: Mapping[str, Any]) -> Parcel:
    if (output := options.get("--output-dir")) and not is_uri(output):
        raise InputError("Only the store comes back from a cluster. Leave out --output-dir.")
    parcel = Parcel(["suites", job], inputs, options)
    if "--suites" in options:
        parcel.options["--suites"] = tuple(map(parcel.add_input, options["--suites"]))
    if not is_uri(options["--problems"]):
        problems = Problems.find(options["--problems"])
        parcel.options["--problems"] = name = parcel.add(problems.file, [])
        beside = f"{name.rpartition('/')[0]}/{SEABORN_FOLDER}"
        parcel.files |= {f"{beside}/{csv}": file for csv, file in problems.data_files.items()}
    if parcel.store:
        check_store(parcel.store)
    return parcel


def _add_benchmark(parcel: Parcel) -> Benchmark:
    options = parcel.options
    benchmark = Benchmark.find(options["--benchmark"])
    files = [benchmark.tasks_file, benchmark.references_file]
    for part in ("results", "baselines") if options["--rescore-baselines"] else ("results",):
        files += benchmark.files_in(part).values()
    baselines = benchmark.files_in("baselines")
    if (author := reference_author(baselines)) and baselines[author] not in files:
        files.append(baselines[author])  # the store keeps each task's reference
    if options["--benchmark"] is not None:
        options["--benchmark"] = parcel.add(benchmark.folder, files)
    if not options["--structural-only"]:
        found = benchmark.rulebook_files(options["--rules"], options["--mappings"])
        for flag, place in zip(("--rules", "--mappings"), found, strict=True):
            options[flag] = options[flag] or place.path
    return benchmark


def _add_rulebook(parcel: Parcel) -> None:
    rules, mappings = parcel.options["--rules"], parcel.options["--mappings"]
    if rules and not is_uri(rules):
        parcel.options["--rules"] = parcel.add(Location.of(rules), [Location.of(rules)])
    if mappings and not is_uri(mappings):
        folder = Location.of(mappings)
        if not folder.is_folder():
            raise InputError(f"{folder} is not a folder. Check --mappings.")
        tables = (folder / name for each in DEFECTS.values() for name in file_names(each))
        parcel.options["--mappings"] = parcel.add(folder, filter(Location.exists, tables))
