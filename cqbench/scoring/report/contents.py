"""Reads what a report shows from the views, for `assembly`. Each result is small."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from cqbench.core.terminal import counted
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.layout import Row, one_line
from cqbench.scoring.tables import TEST_RATES
from cqbench.store.database import Database

PRINCIPAL_RATE, STRICTEST_GATE = "clean_strict_at_1", "strict_nontrivial_rate"
COMBINED_RATE, PASS_RATE = "clean_and_correct_at_1", "passed_at_1"
RATE_LABELS = {
    COMBINED_RATE: "Clean and correct",
    PASS_RATE: "Correct",
    PRINCIPAL_RATE: "Clean",
    STRICTEST_GATE: "Strict-nontrivial",
    "defect_free_rate": "Defect-free",
    "vulnerability_free_rate": "Vulnerability-free",
}
LANGUAGE_LABELS = {"all": "All languages"} | {name: each.label for name, each in LANGUAGES.items()}

# Other views read these, and the report reads them more than once.
_READ_OFTEN = ("rates", "filler", "leaderboard", "odc_incidence", "complexity", "rule_counts")
_STANDINGS = """
SELECT rates.*, rank, COLUMNS('_(lo|hi)$'), ranked_by, not_ranked, filler.reason AS filler,
    origin, ranked, models.protocol, models.rule_set
FROM leaderboard JOIN rates USING (model, language) JOIN models USING (model)
LEFT JOIN filler USING (model)
ORDER BY rank NULLS LAST, rates.clean_strict_at_1 DESC, rates.strict_nontrivial_rate DESC,
    natural_order(model), model
"""
_CHECKPOINTS = """
SELECT *, dense_rank() OVER (ORDER BY natural_order(series), series) AS number
FROM checkpoints ORDER BY number, step
"""
_RULE_SAMPLES = """(
    SELECT model, coalesce(language, 'all') AS language, rule, sum(samples)::BIGINT AS samples
    FROM rule_counts WHERE rule IS NOT NULL GROUP BY model, rule, ROLLUP (rule_counts.language)
)"""


@dataclass(frozen=True)
class Page:
    """One language, or all of them. The mappings are by model."""

    language: str
    standings: list[Row]  # of `leaderboard`, `rates` and `models`, best first
    at_k: dict[str, dict[int, Row]]
    odc: dict[str, dict[str, float | None]]
    cwe: dict[str, dict[str, float]]
    complexity: dict[str, dict[str, float]]
    ratios: dict[str, dict[str, Row]]
    comparisons: dict[tuple[str, str, str], Row]  # by model, baseline and rate
    checkpoints: list[Row]
    rule_samples: dict[str, dict[str, int]]  # how many break each rule

    @property
    def heading(self) -> str:
        first, *others = self.standings
        subject = counted(len(self.standings), "model") if others else one_line(first["model"])
        return f"{subject} on {counted(max(row['n'] for row in self.standings), 'task')}"

    @property
    def totals(self) -> list[str]:
        samples, not_submitted, cut_off, failed, partial = (
            sum(row[column] or 0 for row in self.standings)
            for column in ("samples", "not_submitted", "cut_off", "failed", "partial")
        )
        return [
            counted(samples, "sample"),
            f"{not_submitted:,} not submitted",
            *[f"{cut_off:,} cut off"] * bool(cut_off),
            counted(failed, "failed analysis", "failed analyses"),
            *[f"{partial:,} partial"] * bool(partial),
        ]

    @property
    def label(self) -> str:
        return LANGUAGE_LABELS[self.language]

    @property
    def is_tested(self) -> bool:
        return any(row["tested"] for row in self.standings)

    @property
    def rates(self) -> list[str]:
        """Those of the leaderboard, first the one that it ranks by."""
        shown = (rate for rate in RATE_LABELS if self.is_tested or rate not in TEST_RATES)
        return list(dict.fromkeys([self.standings[0]["ranked_by"], *shown]))

    @property
    def compared_rates(self) -> list[str]:
        if all(is_analyzed(row) for row in self.standings if row["ranked"]):
            return [rate for rate in self.rates if rate in (*TEST_RATES, PRINCIPAL_RATE)]
        return [PASS_RATE] * self.is_tested + [STRICTEST_GATE]

    def pair(self, model: str, baseline: str, rate: str) -> Row | None:
        """The row of `comparisons` for model minus baseline, whichever way round it is stored."""
        if not (row := self.comparisons.get((baseline, model, rate))):
            return self.comparisons.get((model, baseline, rate))
        # Subtracted from zero, since a negated zero would print with a minus.
        return row | {
            "model": model,
            "baseline": baseline,
            "delta": 0 - row["delta"],
            "ci_lo": 0 - row["ci_hi"],
            "ci_hi": 0 - row["ci_lo"],
        }


def is_frozen(standing: Row) -> bool:
    """The study's results have counts, but no findings, CWEs or code."""
    return bool(standing["protocol"] == "study")


def is_analyzed(standing: Row) -> bool:
    return standing[PRINCIPAL_RATE] is not None


def unrecorded(page: Page, what: str) -> list[str]:
    """Notes on the models that have no findings to show."""
    frozen = [row["model"] for row in page.standings if is_frozen(row)]
    skipped = [row["model"] for row in page.standings if not is_analyzed(row)]
    reasons = {
        f"The study's frozen results record no {what}": frozen,
        "No analyzer ran (--structural-only) on": skipped,
    }
    return [f"{why}: {', '.join(map(one_line, own))}." for why, own in reasons.items() if own]


def compute_once(database: Database) -> None:
    for view in _READ_OFTEN:
        database.override(**{view: database.query(f"FROM {view}")})


def read_pages(database: Database) -> list[Page]:
    """The first page covers every task."""

    def spread(view: str, key: str, value: str | None) -> dict[str, dict[str, dict[Any, Any]]]:
        nested: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
        for row in database.rows(f"FROM {view}"):
            nested[row["language"]][row["model"]][row[key]] = row[value] if value else row
        return nested

    standings = database.rows(_STANDINGS)
    checkpoints = database.rows(_CHECKPOINTS)
    comparisons: dict[str, dict[tuple[str, str, str], Row]] = defaultdict(dict)
    for row in database.rows("FROM comparisons WHERE metric IN ?", [list(RATE_LABELS)]):
        comparisons[row["language"]][row["model"], row["baseline"], row["metric"]] = row
    rule_samples = spread(_RULE_SAMPLES, "rule", "samples")
    at_k = spread("clean_strict_at_k", "k", None)
    odc = spread("odc_incidence", "odc", "incidence")
    cwe = spread("cwe_incidence", "cwe", "incidence")
    complexity = spread("complexity", "metric", "mean")
    ratios = spread("reference_ratios", "metric", None)
    present = {row["language"] for row in standings}
    languages = [language for language in LANGUAGE_LABELS if language in present]
    return [
        Page(
            language,
            [row for row in standings if row["language"] == language],
            at_k[language],
            odc[language],
            cwe[language],
            complexity[language],
            ratios[language],
            comparisons[language],
            checkpoints,
            rule_samples[language],
        )
        for language in (languages if len(languages) > 2 else languages[1:])
    ]
