from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.cli import benchmark_options, options
from cqbench.languages.registry import LANGUAGES

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources


@click.command("build")
@click.argument("sources", nargs=-1)
@click.option(
    "--from-source",
    metavar="FOLDER",
    help="Take the documented functions of this source tree, in place of tuples. Implies --all.",
)
@benchmark_options.output
@click.option(
    "--all", "keep_all", is_flag=True, help="Also keep the tasks on which models do not fail alike."
)
@click.option(
    "--threshold",
    type=click.IntRange(min=1),
    metavar="N",
    help="The findings with which a model's output qualifies.  [default: 3]",
)
@click.option(
    "--language",
    type=click.Choice(LANGUAGES),
    help="The language of tuples that name none; with --from-source, the only one to read.",
)
@click.option(
    "--name", metavar="NAME", help="The tasks' `benchmark_version`.  [default: the folder's name]"
)
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    default="corrected",
    show_default=True,
    help="How references are measured and outputs judged.",
)
@benchmark_options.rules
@benchmark_options.mappings
@options.overwrite
@options.resources
def command(
    sources: tuple[str, ...],
    from_source: str | None,
    output: str,
    keep_all: bool,
    threshold: int | None,
    language: str | None,
    name: str | None,
    protocol: str,
    rules: str | None,
    mappings: str | None,
    overwrite: bool,
    resources: "Resources",
) -> None:
    """Make a benchmark from source tuples, problems with tests, or your own code.

    Each of SOURCES is a file or a folder of tuples: an id, `docstring`, `human_code`, and one
    `NAME_code` a model. Or it has problems as HumanEval, MBPP or EvalPlus lay them out, which are
    all kept.
    """
    if bool(sources) == bool(from_source):
        raise click.UsageError("Give either files of source tuples or --from-source FOLDER.")

    from cqbench.benchmarks.building import build
    from cqbench.benchmarks.selecting import Selection
    from cqbench.benchmarks.source_tree import documented_functions
    from cqbench.benchmarks.tuples import read_tuples, tuple_files
    from cqbench.core.locations import Location
    from cqbench.scoring.benchmark import THRESHOLD
    from cqbench.scoring.method import Method

    if from_source:
        inputs = [Location.of(from_source)]
        origin: dict[str, Any] = {"unread_files": {}}
        tuples = documented_functions(Path(inputs[0].path), language, origin["unread_files"])
    else:
        inputs = tuple_files(sources)
        origin = {"sources": [{"file": file.name, "sha256": file.sha256()} for file in inputs]}
        tuples = read_tuples(inputs, language)
    version = name or Path(output).resolve().name
    selection = Selection(version, threshold or THRESHOLD, keep_all or bool(from_source))
    method = Method(protocol, rules, mappings)
    manifest = build(
        tuples,
        output,
        selection,
        method,
        resources,
        inputs=inputs,
        origin=origin,
        overwrite=overwrite,
    )
    _print_summary(manifest, output)


def _print_summary(manifest: dict[str, Any], output: str) -> None:
    from cqbench.core.terminal import counted, tell

    print(f"Kept {manifest['tasks']:,} of {counted(manifest['tuples'], 'function')}.")
    for group in ("languages", "strata", "dropped"):
        if counts := manifest.get(group):
            print(f"  {group}: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    if failed := manifest["failed_outputs"]:
        tell(f"An analyzer failed on {counted(failed, 'output')}, which could not qualify.")
    if unread := manifest.get("unread_files"):
        tell(f"{counted(len(unread), 'file')} could not be read; manifest.json says why.")
    tell(f"Use the benchmark with --benchmark {output}.")
