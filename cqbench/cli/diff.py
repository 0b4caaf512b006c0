import click

from cqbench.cli import options
from cqbench.core.errors import InputError
from cqbench.languages.registry import LANGUAGES


@click.command("diff")
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@options.store
@click.option("--language", type=click.Choice(LANGUAGES), help="Only the tasks in this language.")
@click.option(
    "--rate",
    metavar="NAME",
    help="The rate that decides. [default: clean_strict_at_1, and with tests "
    "clean_and_correct_at_1 too]",
)
@click.option(
    "--top",
    type=click.IntRange(1, 50_000),
    metavar="N",
    default=10,
    show_default=True,
    help="The most rules or tasks in each list.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
    help="`markdown` suits a comment on a pull request.",
)
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit with 3 if B is significantly worse, and with 2 if that cannot be told.",
)
def command(store: str, top: int, form: str, fail_if_worse: bool, **chosen: str | None) -> int:
    """Compare two models of a store: their rates, and the rules and tasks that moved most.

    Each change is B minus A, paired by task.
    """
    from cqbench.browsing.address import Address
    from cqbench.browsing.diff_formats import diff
    from cqbench.browsing.snapshot import Snapshot
    from cqbench.core.locations import Location
    from cqbench.reporting.layout import one_line

    with Snapshot(Location.of(store)) as snapshot:
        output, difference = diff(snapshot, Address.of("/diff", **chosen), top, form)
    print(output)
    if fail_if_worse and difference.obstacles and not difference.is_worse:
        raise InputError(
            f"A fall could have gone unseen. {one_line(' '.join(difference.obstacles))} Sweep both "
            "in one way on the same tasks, or narrow the comparison with --language or --rate."
        )
    return 3 if fail_if_worse and difference.is_worse else 0
