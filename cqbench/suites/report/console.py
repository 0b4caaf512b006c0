"""The summaries that the commands of `suites` print."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cqbench.core.terminal import printable, tell
from cqbench.reporting.tables import print_table
from cqbench.scoring.report.console import interval
from cqbench.store.database import Database

if TYPE_CHECKING:
    from cqbench.suites.parsing import Parsed

OVERALL = "library = 'all' AND perturbation_type = 'all'"
_SHOWN_KS = (1, 5, 10, 100)


def print_parsed(models: "list[Parsed]") -> None:
    print_table(
        ["model", "rollouts", "parse_ok", "tests", "invalid"],
        [
            [
                *(each.model, each.rollouts, each.valid / each.rollouts, each.tests),
                ", ".join(f"{count:,} {fault}" for fault, count in each.faults.most_common()),
            ]
            for each in models
        ],
    )
    for each in models:
        tell(f"Wrote {each.file}")


def print_faithfulness(database: Database) -> None:
    counts = ["model", "problems", "suites", "tests"]
    rates = ["parse_rate", "assertion_pass_rate", "phi_all", "phi_parsed"]
    _print("Faithfulness", database.rows(f"FROM suite_rates WHERE {OVERALL}"), counts + rates)


def print_correctness(database: Database) -> None:
    rows: dict[str, dict[str, Any]] = {}
    for row in database.rows("FROM pass_at_k WHERE perturbation_type = 'all'"):
        own = rows.setdefault(row["model"], {"model": row["model"]})
        if row["library"] == "all" and row["k"] in _SHOWN_KS:
            own |= {name.replace("_at_k", f"@{row['k']}"): row[name] for name in row}
        elif row["k"] == 1:
            own[f"in {row['library']}"] = row["pass_at_k"]
    present = {name for row in rows.values() for name in row}
    further = [f"pass@{k}" for k in _SHOWN_KS[1:] if f"pass@{k}" in present]
    _print("Correctness", rows.values(), ["model", "problems", "pass@1"], further)
    if len(libraries := sorted(name for name in present if name.startswith("in "))) > 1:
        print()
        header = ["pass@1 of", *(printable(name.removeprefix("in ")) for name in libraries)]
        print_table(header, [[row["model"], *map(row.get, libraries)] for row in rows.values()])


def print_agreement(database: Database) -> None:
    names = ["model", "suite_model", "problems", "at_random", "by_agreement"]
    rows = database.rows(f"FROM agreement WHERE {OVERALL}")
    _print("Accuracy of the pick", rows, names, ["best_possible"])


def print_everything(database: Database) -> None:
    print_faithfulness(database)
    print()
    print_correctness(database)
    print()
    print_agreement(database)


def _print(
    title: str, rows: Iterable[dict[str, Any]], columns: list[str], further: Iterable[str] = ()
) -> None:
    """The last of `columns` gets its interval."""
    last, further = columns[-1], list(further)
    print(f"{title}\n")
    print_table(
        [*columns, "95% interval", *further],
        [
            [
                *map(row.get, columns),
                interval(row[f"{last}_lo"], row[f"{last}_hi"], ""),
                *map(row.get, further),
            ]
            for row in rows
        ],
    )
