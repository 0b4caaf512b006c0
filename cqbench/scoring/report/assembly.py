"""Assembles the report on a store's models, or on one results file, for `cqbench report`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cqbench.core.locations import Location
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Source
from cqbench.reporting.report import Report
from cqbench.reporting.tables import csv_text
from cqbench.scoring.loose_results import open_results
from cqbench.scoring.manifest import ModelEntry, ScoringSection
from cqbench.scoring.report import drilldown, sections, summary
from cqbench.scoring.report.console import SCOPE
from cqbench.scoring.report.contents import LANGUAGE_LABELS, compute_once, read_pages
from cqbench.scoring.report.figures import figure_files
from cqbench.scoring.report.paper import latex_files
from cqbench.scoring.report.submitted_code import attach_code
from cqbench.scoring.statistics import resample_models
from cqbench.store.database import Database
from cqbench.store.store import Store

_TEMPLATES = Path(__file__).parent / "templates"


def results_report(
    results: Location, model: str, predictions: Sequence[Source], columns: Columns
) -> Report:
    with open_results({model: results}) as database:
        if predictions:
            attach_code(database, predictions, columns)
        database.register(resamples=resample_models(database, [model]))
        compute_once(database)
        summaries = summary.summarize(database)
        summary.match_published_digits(database, model, summaries[model])
        return _report(database, summaries, summary.summary_json(summaries[model]), {})


def store_report(store: Store) -> Report | None:
    """None if the store holds no sweep."""
    if not (entries := store.manifest.section(ScoringSection).models):
        return None
    with store.connect() as database:
        compute_once(database)
        summaries = summary.summarize(database)
        models = {model: summary.summary_json(figures) for model, figures in summaries.items()}
        return _report(database, summaries, {"models": models}, entries)


def _report(
    database: Database,
    summaries: dict[str, summary.Summary],
    overview: object,
    entries: Mapping[str, ModelEntry],
) -> Report:
    pages, board = read_pages(database), database.query("FROM leaderboard")
    rules, rule_table = drilldown.rule_sections(database, pages)
    return Report(
        brand="CQBench report",
        heading=pages[0].heading,
        scope=SCOPE,
        files={
            "summary.json": summary.json_text(overview),
            **summary.csv_files(summaries),
            "leaderboard.csv": csv_text(board.column_names, board.to_pylist()),
            **figure_files(pages),
            **latex_files(pages),
        },
        template=_TEMPLATES / "scores",
        # The page of the language whose radio button is checked is the one that shows.
        style=(_TEMPLATES / "switch.css").read_text("utf-8")
        + "".join(
            f"body:has(#{name}:checked) .in-{name} {{ display: var(--shown, block); }}\n"
            for name in LANGUAGE_LABELS
        ),
        script=(_TEMPLATES / "switch.js").read_text("utf-8"),
        context={
            "pages": [(page, sections.sections(page)) for page in pages],
            "rules": rules,
            "rule_table": rule_table,
            "scoring": sections.scoring(pages[0], entries),
        },
    )
