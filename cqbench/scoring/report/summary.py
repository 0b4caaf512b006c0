"""Writes the report's summary files in the published layout, for `assembly`."""

import json
from typing import Any

import numpy as np

from cqbench.reporting.tables import csv_text
from cqbench.scoring.facts import METRICS
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.store.database import Database

Summary = dict[str, dict[str, Any]]  # by language

CSV_FILES = ("summary.csv", "odc_incidence.csv", "complexity_summary.csv")

_RATES = (
    "n",
    "submitted_rate",
    "parseable_rate",
    "target_present_rate",
    "nonstub_rate",
    "strict_nontrivial_rate",
    "defect_incidence_all",
    "vulnerability_incidence_all",
    "high_severity_incidence_all",
    "clean_nonstub_at_1",
    "clean_strict_at_1",
)
_MEANS = (
    *(f"{metric}_{summary}" for metric in METRICS for summary in ("sum", "mean")),
    "function_name_length_mean",
    "target_token_count_mean",
)
# One model at a time: counting different tokens holds them all in memory.
_OWN_RATES = """
FROM rates JOIN (FROM vocabulary WHERE model = ?) USING (model, language) ORDER BY language
"""
_STRICT_MEASURES = """
SELECT COLUMNS('_(sum|mean)$')::DOUBLE FROM strict_complexity
WHERE model = ? AND language = ? ORDER BY position, task_id, sample
"""


def summarize(database: Database) -> dict[str, Summary]:
    """By model."""
    incidence = {
        (r["model"], r["language"], r["odc"]): r["incidence"]
        for r in database.rows("FROM odc_incidence")
    }
    means = {
        (r["model"], r["language"], r["metric"]): r["mean"]
        for r in database.rows("FROM complexity")
    }
    summaries: dict[str, Summary] = {}
    models = [row["model"] for row in database.rows("FROM models ORDER BY model")]
    for row in (row for model in models for row in database.rows(_OWN_RATES, [model])):
        model, language = row["model"], row["language"]
        summaries.setdefault(model, {})[language] = {
            **{rate: row[rate] for rate in _RATES},
            "odc_incidence": {odc: incidence[model, language, odc] for odc in ODC_HEADINGS},
            "complexity_means_strict": {
                name: means.get((model, language, name)) for name in _MEANS
            },
            "unique_tokens_corpus": row["unique_tokens_corpus"],
        }
    return summaries


def match_published_digits(database: Database, model: str, summary: Summary) -> None:
    """The published means were summed in NumPy's order, which shows in their last digit."""
    for language, figures in summary.items():
        measures = database.query(_STRICT_MEASURES, [model, language])
        for name in measures.column_names:
            if len(values := measures[name].drop_null()):
                figures["complexity_means_strict"][name] = float(np.mean(values.to_numpy()))


def summary_json(summary: Summary) -> dict[str, Any]:
    return {"languages": summary, "n": sum(figures["n"] for figures in summary.values())}


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, sort_keys=True)


def csv_files(summaries: dict[str, Summary]) -> dict[str, str]:
    """The text of each file, by name."""
    rows = [
        {"model": model, "language": language, **figures}
        for model, summary in summaries.items()
        for language, figures in summary.items()
    ]

    def long_form(field: str, name: str, value: str) -> str:
        pairs = (
            row | {name: key, value: figure} for row in rows for key, figure in row[field].items()
        )
        return csv_text(["model", "language", name, value], pairs)

    texts = (
        csv_text(list(rows[0]), rows),
        long_form("odc_incidence", "odc", "incidence"),
        long_form("complexity_means_strict", "metric", "mean"),
    )
    return dict(zip(CSV_FILES, texts, strict=True))
