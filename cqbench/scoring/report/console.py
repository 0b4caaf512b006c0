"""Prints the summaries of `evaluate`, `sweep`, `compare` and `demo`."""

from typing import Any

from cqbench.core.terminal import counted, printable
from cqbench.reporting.tables import interval, print_table
from cqbench.store.database import Database
from cqbench.store.store import Store

SCOPE = (
    "CQBench tasks are chosen to be issue-prone. A score speaks of robustness on such tasks: "
    "not of general quality, functional correctness or exploitability."
)
_RATES = {
    "strict_nontrivial_rate": "nontrivial",
    "defect_free_rate": "defect-free",
    "vulnerability_free_rate": "vuln-free",
}


def print_rates(database: Database) -> None:
    """One model, by language."""
    rows = database.rows("FROM rates JOIN models USING (model) ORDER BY language = 'all', language")
    columns = {
        "language": "language",
        "n": "tasks",
        "clean_strict_at_1": "clean_strict_at_1",
        **_RATES,
        "failed": "failed",
        "partial": "partial",
    }
    print_table(list(columns.values()), [[row[column] for column in columns] for row in rows])
    print(f"\nProtocol: {rows[0]['protocol']}.")
    _print_shortfalls(rows[-1:])


def print_leaderboard(store: Store) -> None:
    rows = store.table("leaderboard").to_pylist()
    languages = sorted({row["language"] for row in rows} - {"all"})
    principal = {(row["model"], row["language"]): row["clean_strict_at_1"] for row in rows}
    pooled = [row for row in rows if row["language"] == "all"]
    header = ["model", "clean_strict_at_1", "95% interval", *languages, *_RATES.values()]
    header += ["failed", "partial"]

    def cells(row: dict[str, Any]) -> list[object]:
        by_language = [principal.get((row["model"], language)) for language in languages]
        return [
            row["model"],
            row["clean_strict_at_1"],
            interval(row["clean_strict_at_1_lo"], row["clean_strict_at_1_hi"], ""),
            *by_language,
            *(row[rate] for rate in _RATES),
            row["failed"],
            row["partial"],
        ]

    if ranked := [row for row in pooled if row["rank"]]:
        print(f"Leaderboard: {counted(ranked[0]['n'], 'task')}, protocol {ranked[0]['protocol']}\n")
        print_table(["#", *header], [[row["rank"], *cells(row)] for row in ranked])
    if apart := [row for row in pooled if not row["rank"]]:
        print(
            "\n" * bool(ranked)
            + "Not ranked: another protocol or rule set, fewer tasks, or no analyzers."
        )
        print("--rescore-baselines scores the benchmark's baselines afresh and ranks them.\n")
        print_table(
            [*header, "tasks", "protocol"],
            [[*cells(row), row["n"], row["protocol"]] for row in apart],
        )
    print()
    _print_shortfalls(pooled)


def print_comparison(rows: list[dict[str, Any]]) -> None:
    """The principal rate, or without analyzers the strictest gate."""
    metric = (
        "clean_strict_at_1"
        if any(row["metric"] == "clean_strict_at_1" for row in rows)
        else "strict_nontrivial_rate"
    )
    print_table(
        ["baseline", "language", metric, "baseline's", "difference", "95% interval"],
        [
            [
                *(
                    row[key]
                    for key in ("baseline", "language", "submission", "baseline_value", "delta")
                ),
                interval(row["ci_lo"], row["ci_hi"], "+"),
            ]
            for row in rows
            if row["metric"] == metric
        ],
    )


def _print_shortfalls(pooled: list[dict[str, Any]]) -> None:
    for row in pooled:
        counts = {
            "not submitted (no row, or a failed or empty reply)": row["not_submitted"],
            "cut off at the token limit": row["cut_off"],
            "not clean because the analysis failed (see `failure`)": row["failed"],
            "not clean because the analysis was partial (see `failure`)": row["partial"],
        }
        if notes := [f"{count:,} {what}" for what, count in counts.items() if count]:
            print(
                printable(
                    f"{row['model']}: of {counted(row['samples'], 'sample')}, {'; '.join(notes)}."
                )
            )
    print(SCOPE.replace(". A", ".\nA"))
