"""The summaries that the commands of `suites` print."""

from collections.abc import Iterable, Sequence

from cqbench.core.terminal import printable, tell
from cqbench.reporting.layout import Row
from cqbench.reporting.tables import interval, print_table
from cqbench.store.store import Store
from cqbench.suites.parsing import Parsed

OVERALL = "library = 'all' AND perturbation_type = 'all'"
_SHOWN_KS = (1, 5, 10, 100)


def print_parsed(models: list[Parsed]) -> None:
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


def print_faithfulness(store: Store) -> None:
    counts = ["model", "problems", "suites", "tests"]
    rates = ["parse_rate", "assertion_pass_rate", "phi_all", "phi_parsed"]
    _print(
        "Faithfulness", store.sql(f"FROM suite_rates WHERE {OVERALL}").to_pylist(), counts + rates
    )


def print_correctness(store: Store) -> None:
    rows: dict[str, Row] = {}
    for row in store.sql("FROM pass_at_k WHERE perturbation_type = 'all'").to_pylist():
        own = rows.setdefault(row["model"], {"model": row["model"]})
        if row["library"] == "all" and row["k"] in _SHOWN_KS:
            own |= {name.replace("_at_k", f"@{row['k']}"): row[name] for name in row}
        elif row["k"] == 1:
            own[f"in {row['library']}"] = row["pass_at_k"]
    present = {name for row in rows.values() for name in row}
    further = [f"pass@{k}" for k in _SHOWN_KS[1:] if f"pass@{k}" in present]
    _print("Correctness", rows.values(), ["model", "problems", "answered", "pass@1"], further)
    if len(libraries := sorted(name for name in present if name.startswith("in "))) > 1:
        print()
        header = ["pass@1 of", *(printable(name.removeprefix("in ")) for name in libraries)]
        print_table(header, [[row["model"], *map(row.get, libraries)] for row in rows.values()])


def print_agreement(store: Store) -> None:
    names = ["model", "suite_model", "problems", "at_random", "by_agreement"]
    rows = store.sql(f"FROM agreement WHERE {OVERALL}").to_pylist()
    _print("Accuracy of the pick", rows, names, ["best_possible"])


def print_everything(store: Store) -> None:
    print_faithfulness(store)
    print()
    print_correctness(store)
    print()
    print_agreement(store)


def by_coverage(rows: list[Row]) -> dict[str, list[Row]]:
    """By caption. A rate over some of the problems does not stand beside one over more."""
    most = max((row["problems"] for row in rows if "problems" in row), default=0)
    groups: dict[str, list[Row]] = {"": []}
    for row in rows:
        is_apart = row.get("problems", most) < most
        groups.setdefault("On fewer problems, so not comparable" * is_apart, []).append(row)
    return groups


def _print(
    title: str, rows: Iterable[Row], columns: list[str], further: Sequence[str] = ()
) -> None:
    """The last of `columns` gets its interval."""
    last = columns[-1]

    def cells(row: Row) -> list[object]:
        bounds = interval(row[f"{last}_lo"], row[f"{last}_hi"], "")
        return [*map(row.get, columns), bounds, *map(row.get, further)]

    for caption, own in by_coverage(list(rows)).items():
        print(f"\n{caption}\n" if caption else f"{title}\n")
        print_table([*columns, "95% interval", *further], list(map(cells, own)))
