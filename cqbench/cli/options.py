"""Options that several commands share, each group turned into one argument."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.languages.java.language import PMD_VERSION

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources
    from cqbench.inputs.answers import Columns
    from cqbench.scoring.method import Method

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def grouped(argument: str, build: Callable[..., object], **options: Decorator) -> Decorator:
    """Add these options, and pass the command `build(**their values)` as `argument`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: object) -> Any:
            own = {name: given.pop(name) for name in options}
            return command(**given, **{argument: build(**own)})

        decorated: Command = run
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _method(**values: Any) -> "Method":
    from cqbench.scoring.method import Method

    return Method(**values)


def _resources(no_cache: bool, **values: Any) -> "Resources":
    from cqbench.engine.jobs import Resources

    return Resources(cache=not no_cache, **values)


def _columns(
    id_column: str,
    code_column: str | None,
    reply_column: str | None,
    sample_column: str = "sample",
    model_column: str = "model",
) -> "Columns":
    from cqbench.inputs.answers import Columns

    return Columns(id_column, code_column, reply_column, sample_column, model_column)


method = grouped(
    "method",
    _method,
    protocol=click.option(
        "--protocol",
        type=click.Choice(list(PROTOCOLS)),
        default="corrected",
        show_default=True,
        help="`published` gives the paper's numbers, its faults included.",
    ),
    rules=click.option(
        "--rules", metavar="FILE", help="Semgrep rules, in place of the benchmark's."
    ),
    mappings=click.option(
        "--mappings", metavar="FOLDER", help="ODC tables, in place of the benchmark's."
    ),
    structural_only=click.option(
        "--structural-only",
        is_flag=True,
        help="Gates and complexity only: run no analyzer, and leave findings and clean rates null.",
    ),
    run_tests=click.option(
        "--run-tests",
        is_flag=True,
        help="Also run each Python sample against its task's tests, in a sandbox.",
    ),
    pmd_version=click.option(
        "--pmd-version",
        metavar="VERSION",
        default=PMD_VERSION,
        show_default=True,
        help="Another PMD 7 from conda-forge. Its results count as another rule set.",
    ),
)
resources = grouped(
    "resources",
    _resources,
    workers=click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="At most N workers.  [default: what the CPUs and free memory allow]",
    ),
    address=click.option(
        "--address",
        metavar="ADDRESS",
        envvar="RAY_ADDRESS",
        show_envvar=True,
        help="A Ray cluster; `local` starts a private Ray even for a small job.",
    ),
    no_cache=click.option(
        "--no-cache", is_flag=True, help="Neither read nor fill the shared cache."
    ),
    shard_size=click.option(
        "--shard-size",
        type=click.IntRange(min=1),
        metavar="N",
        help="Samples in one unit of work.  [default: by expected cost]",
    ),
)
_ROW_COLUMNS = {
    "id_column": click.option(
        "--id-column",
        metavar="NAME",
        default="task_id",
        show_default=True,
        help="The column with the task's id.",
    ),
    "code_column": click.option(
        "--code-column", metavar="NAME", help="The column with code, scored as given."
    ),
    "reply_column": click.option(
        "--reply-column", metavar="NAME", help="The column with a raw reply, to extract code from."
    ),
}
columns = grouped("columns", _columns, **_ROW_COLUMNS)
sweep_columns = grouped(
    "columns",
    _columns,
    **_ROW_COLUMNS,
    sample_column=click.option(
        "--sample-column",
        metavar="NAME",
        default="sample",
        show_default=True,
        help="The column that numbers a task's samples.",
    ),
    model_column=click.option(
        "--model-column",
        metavar="NAME",
        default="model",
        show_default=True,
        help="The column that names the model.",
    ),
)

tasks = click.option("--tasks", metavar="FILE", required=True, help="The benchmark's tasks.jsonl.")
predictions = click.option(
    "--predictions",
    metavar="FILE",
    required=True,
    help="A file or folder with one row a task, such as `task_id` and `code`.",
)
store = click.option(
    "--store", metavar="FOLDER", required=True, help="The store: a folder or an s3:// URI."
)
benchmark = click.option(
    "--benchmark",
    metavar="FOLDER",
    required=True,
    help="A benchmark's folder, an official checkout, `starter`, or `cqbench-v1` once fetched.",
)
benchmark_texts = click.option(
    "--benchmark",
    metavar="FOLDER",
    help="Take the prompts and references from here, for a store that lacks them.",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
overwrite_models = click.option(
    "--overwrite", is_flag=True, help="Replace what the store has under these models' names."
)
variables = click.option(
    "--env",
    "variables",
    metavar="NAME",
    multiple=True,
    help="Pass this environment variable to the cluster's job, where anyone who can list jobs can "
    "read it; may be repeated.",
)


def by_flag() -> dict[str, Any]:
    """The running command's options, but for those that say how to submit it."""
    context = click.get_current_context()
    return {
        each.opts[0]: context.params[each.name]
        for each in context.command.params
        if isinstance(each, click.Option)
        and each.name
        and each.opts[0] not in ("--address", "--env")
    }


def port(default: int) -> Decorator:
    return click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default,
        show_default=True,
        help="0 takes a free one.",
    )
