"""Prints the summaries of `evaluate`, `sweep`, `compare` and `demo`."""

from cqbench.core.terminal import counted, printable
from cqbench.reporting.layout import Row, percent
from cqbench.reporting.tables import interval, print_table
from cqbench.store.database import Database
from cqbench.store.store import Store

SCOPE = (
    "CQBench's own tasks are chosen to be issue-prone. A clean rate speaks of robustness on the "
    "tasks scored: not of general quality, functional correctness or exploitability."
)
_CLEAN, _COMBINED = "clean_strict_at_1", "clean_and_correct_at_1"
_WHERE_KNOWN = {_COMBINED: "clean+correct", "passed_at_1": "correct", "compiles_rate": "C compiles"}
_DISAGREEMENTS = {
    "unclean_among_correct": "of its correct code is unclean",
    "wrong_among_clean": "of its clean code is wrong",
}
_RESCORE = "--rescore-baselines scores the benchmark's baselines afresh and ranks them."
_REMEDIES = {
    "scored by the study": _RESCORE,
    "another protocol or rule set": _RESCORE,
    "no tests were run": "To rank a model, sweep it with --run-tests; for the benchmark's "
    "baselines, add --rescore-baselines.",
}
_RATES = {
    "strict_nontrivial_rate": "nontrivial",
    "defect_free_rate": "defect-free",
    "vulnerability_free_rate": "vuln-free",
}


def print_rates(database: Database) -> None:
    """One model, by language."""
    rows = database.rows("FROM rates JOIN models USING (model) ORDER BY language = 'all', language")
    columns = {"language": "language", "n": "tasks", _CLEAN: _CLEAN} | _further_columns(rows)
    print_table(list(columns.values()), [[row[column] for column in columns] for row in rows])
    print(f"\nProtocol: {rows[0]['protocol']}.")
    for row in database.rows("FROM filler"):
        print(f"No leaderboard would rank this model. It is {row['reason']}.")
    _print_notes(rows[-1:])


def print_leaderboard(store: Store) -> None:
    rows = store.table("leaderboard").to_pylist()
    pooled = [row for row in rows if row["language"] == "all"]
    score = pooled[0]["ranked_by"] if pooled else _CLEAN
    scores = {(row["model"], row["language"]): row[score] for row in rows}
    languages = sorted({key[1] for key, value in scores.items() if value is not None} - {"all"})
    further = {_CLEAN: "clean"} | _further_columns(pooled)
    del further[score]
    header = ["model", score, "95% interval", *languages, *further.values()]

    def cells(row: Row) -> list[object]:
        return [
            row["model"],
            row[score],
            interval(row[f"{score}_lo"], row[f"{score}_hi"], ""),
            *(scores.get((row["model"], language)) for language in languages),
            *(row[column] for column in further),
        ]

    if ranked := [row for row in pooled if row["rank"]]:
        best = ranked[0]
        tested = f", ranked on the {best['tested']:,} with tests" * (score != _CLEAN)
        print(f"Leaderboard: {counted(best['n'], 'task')}{tested}, protocol {best['protocol']}\n")
        print_table(["#", *header], [[row["rank"], *cells(row)] for row in ranked])
    if apart := [row for row in pooled if not row["rank"]]:
        print("\n" * bool(ranked) + "Not ranked:\n")
        print_table(
            [*header, "tasks", "protocol", "why"],
            [[*cells(row), row["n"], row["protocol"], row["not_ranked"]] for row in apart],
        )
        for remedy in dict.fromkeys(_REMEDIES.get(row["not_ranked"]) for row in apart):
            if remedy:
                print(f"\n{remedy}")
    print()
    _print_notes(pooled)


def print_comparison(rows: list[Row]) -> None:
    """For each baseline and language, the most telling rate that both files have."""
    fillers = {"The submission": rows[0]["submission_filler"]}
    fillers |= {f"Baseline {row['baseline']}": row["baseline_filler"] for row in rows}
    shown: dict[tuple[str, str], Row] = {}
    for metric in (_COMBINED, _CLEAN, "strict_nontrivial_rate"):
        for row in (row for row in rows if row["metric"] == metric):
            shown.setdefault((row["baseline"], row["language"]), row)
    columns = ("baseline", "language", "metric", "submission", "baseline_value", "delta")
    print_table(
        [
            "baseline",
            "language",
            "rate",
            "submission's",
            "baseline's",
            "difference",
            "95% interval",
        ],
        [
            [*(row[column] for column in columns), interval(row["ci_lo"], row["ci_hi"], "+")]
            for row in rows
            if row in shown.values()
        ],
    )
    for subject, reason in fillers.items():
        if reason:
            print(printable(f"\n{subject} is {reason}. Its differences rank nothing."))


def _further_columns(rows: list[Row]) -> dict[str, str]:
    """The heading of each column after the score."""
    known = {
        column: heading
        for column, heading in _WHERE_KNOWN.items()
        if any(row[column] is not None for row in rows)
    }
    return known | _RATES | {"failed": "failed", "partial": "partial"}


def _print_notes(pooled: list[Row]) -> None:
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
        if shares := [
            f"{percent(row[rate])}% {what}"
            for rate, what in _DISAGREEMENTS.items()
            if row[rate] is not None
        ]:
            print(printable(f"{row['model']}: {'; '.join(shares)}."))
    print(SCOPE.replace(". A", ".\nA"))
