import click

from cqbench.cli import options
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
@click.option("--fail-if-worse", is_flag=True, help="Exit with 3 if B is significantly worse.")
def command(store: str, top: int, form: str, fail_if_worse: bool, **chosen: str | None) -> int:
    """Compare two models of a store: their rates, and the rules and tasks that moved most.

    Each change is B minus A, paired by task.
    """
    from cqbench.browsing.address import Address
    from cqbench.browsing.diff_formats import diff
    from cqbench.browsing.snapshot import Snapshot
    from cqbench.core.locations import Location

    with Snapshot(Location.of(store)) as snapshot:
        output, is_worse = diff(snapshot, Address.of("/diff", **chosen), top, form)
    print(output)
    return 3 if fail_if_worse and is_worse else 0
