"""Writes a report's folder. Every file is built before the first is written."""

from collections.abc import Mapping

from cqbench.core.errors import InputError
from cqbench.core.locations import Location, require_writable
from cqbench.inputs.sources import find_sources_of_one
from cqbench.reporting.documents import HTML, MARKDOWN, document_files, suite_document_files
from cqbench.reporting.layout import Section
from cqbench.scoring.loose_results import open_results
from cqbench.scoring.predictions import Columns
from cqbench.scoring.report import summary
from cqbench.scoring.report.contents import compute_once, read_pages
from cqbench.scoring.report.drilldown import read_rules
from cqbench.scoring.report.figures import FIGURE_FILES, figure_files
from cqbench.scoring.report.submitted_code import attach_code
from cqbench.scoring.statistics import resample_models
from cqbench.store.database import Database
from cqbench.store.manifest import MANIFEST, ModelEntry
from cqbench.store.store import Store
from cqbench.suites.report.sections import SUITE_FILES, SuiteReport

_OVERVIEW = "summary.json"
_FILES = (_OVERVIEW, *summary.CSV_FILES, *SUITE_FILES, *FIGURE_FILES, MARKDOWN, HTML)


def write_results_report(
    results: Location, model: str, folder: Location, predictions: str | None, columns: Columns
) -> Location:
    """Returns the HTML file."""
    sources = find_sources_of_one(predictions) if predictions else []
    _check(folder, [results, *(source.file for source in sources)])
    with open_results({model: results}) as database:
        if sources:
            attach_code(database, sources, columns)
        database.register(resamples=resample_models(database, [model]))
        compute_once(database)
        summaries = summary.summarize(database)
        summary.match_published_digits(database, model, summaries[model])
        overview = summary.summary_json(summaries[model])
        return _write(folder, _scoring_files(database, summaries, overview, {}, []))


def write_store_report(store: Store, folder: Location) -> Location:
    """Returns the HTML file."""
    _check(folder, [])
    with Store(store.location, store.manifest) as own:  # the report replaces some of its views
        suites = store.manifest.suites
        report = SuiteReport(own.database, suites.runs) if suites else None
        sections, files = (report.sections, report.files) if report else ([], {})
        if suites and not store.manifest.models:
            return _write(folder, files | suite_document_files(sections, suites))
        compute_once(own.database)
        summaries = summary.summarize(own.database)
        models = {model: summary.summary_json(figures) for model, figures in summaries.items()}
        entries = store.manifest.models
        scoring = _scoring_files(own.database, summaries, {"models": models}, entries, sections)
        return _write(folder, {**files, **scoring})


def _check(folder: Location, inputs: list[Location]) -> None:
    remedy = "Give --output-dir another folder."
    folder.require_no_file("--output-dir")
    require_writable(folder)
    if (folder / MANIFEST).exists() and (folder / "views.sql").exists():
        raise InputError(f"{folder} is a store. {remedy}")
    for file in (folder / name for name in _FILES):
        if file.is_folder():
            raise InputError(
                f"{file} is a folder, and the report has a file of that name. {remedy}"
            )
        if any(file.path == source.path for source in inputs):
            raise InputError(f"{file} is an input, and the report would overwrite it. {remedy}")


def _scoring_files(
    database: Database,
    summaries: dict[str, summary.Summary],
    overview: object,
    entries: Mapping[str, ModelEntry],
    suites: list[Section],
) -> dict[str, str | bytes]:
    pages = read_pages(database)
    return {
        _OVERVIEW: summary.json_text(overview),
        **summary.csv_files(summaries),
        **document_files(pages, read_rules(database), entries, suites),
        **figure_files(pages),
    }


def _write(folder: Location, files: Mapping[str, str | bytes]) -> Location:
    for name in filter(files.__contains__, _FILES):
        content = files[name]
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / HTML
