import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from cqbench.cli import benchmark_options, options
from cqbench.core.terminal import counted, printable

if TYPE_CHECKING:
    from cqbench.benchmarks.checks import Check
    from cqbench.engine.jobs import Resources

_PROBLEMS_SHOWN = 8
_LINE_CHARACTERS = 220


@click.command("audit")
@options.benchmark
@click.option(
    "--rescore", is_flag=True, help="Also score the baselines' code afresh, under both protocols."
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="Rescore only N tasks, drawn as `subset` draws them.",
)
@benchmark_options.seed
@benchmark_options.rules
@benchmark_options.mappings
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="`json` lists every problem and every sample.",
)
@options.resources
def command(
    benchmark: str,
    rescore: bool,
    sample: int | None,
    seed: int,
    rules: str | None,
    mappings: str | None,
    form: str,
    resources: "Resources",
) -> None:
    """Check a benchmark and its stored results.

    Exits with 1 if a check fails. A warning leaves the status at 0.
    """
    from cqbench.benchmarks import rescoring
    from cqbench.benchmarks.checks import Check, Inspection
    from cqbench.scoring.benchmark import Benchmark
    from cqbench.scoring.method import Method

    tasks, method = Benchmark.find(benchmark), Method(rules=rules, mappings=mappings)
    checks, comparisons = Inspection(tasks, method).checks(), list[dict[str, Any]]()
    if rescore or sample:
        if all(check.verdict == "ok" for check in checks if check.name == "ids"):
            references, comparisons = rescoring.rescore(tasks, method, resources, sample, seed)
            checks.append(references)
        else:
            checks.append(Check("rescoring", "skipped", "the ids must match first"))
    failed = sum(check.verdict == "FAILED" for check in checks)
    if form == "json":
        print(json.dumps({"checks": list(map(asdict, checks)), "comparisons": comparisons}))
    else:
        _print_checks(checks)
        _print_comparisons(comparisons)
        warnings = sum(check.verdict == "warning" for check in checks)
        print(f"\n{counted(failed, 'failed check')}, {counted(warnings, 'warning')}.")
    raise SystemExit(1 if failed else 0)


def _print_checks(checks: "list[Check]") -> None:
    for check in checks:
        print(f"{check.verdict:8} {check.name:11} {check.scope}")
        lines = [line for problem in check.problems for line in problem.splitlines()]
        for line in lines[:_PROBLEMS_SHOWN]:
            cut = len(line) > _LINE_CHARACTERS and check.verdict == "warning"
            print(printable(f"    {line[:_LINE_CHARACTERS]}..." if cut else f"    {line}"))
        if len(lines) > _PROBLEMS_SHOWN:
            print(f"    ... and {len(lines) - _PROBLEMS_SHOWN:,} more; --format json lists all.")
        if check.remedy:
            print(f"    {check.remedy}")


def _print_comparisons(comparisons: list[dict[str, Any]]) -> None:
    from cqbench.reporting.tables import print_table

    for each in comparisons:
        samples = counted(each["compared"], "sample")
        print(f"\n{each['comparison']}: {each['disagreeing']:,} of {samples} disagree")
        rows = [
            [
                row["cause"],
                row["language"],
                len(row["samples"]),
                " ".join(row["samples"][0].values()),
            ]
            for row in each["causes"]
        ]
        if rows:
            print_table(["cause", "language", "samples", "for example"], rows)
