"""Writes a report's folder."""

from cqbench.locations import Location, require_writable
from cqbench.reports import summary
from cqbench.store.database import Database
from cqbench.store.store import Store


def write_results_report(database: Database, model: str, folder: Location) -> None:
    summaries = summary.summarize(database)
    summary.match_published_digits(database, model, summaries[model])
    _write(database, summaries, summary.summary_json(summaries[model]), folder)


def write_store_report(store: Store, folder: Location) -> None:
    summaries = summary.summarize(store.database)
    models = {model: summary.summary_json(own) for model, own in summaries.items()}
    _write(store.database, summaries, {"models": models}, folder)


def _write(
    database: Database, summaries: dict[str, summary.Summary], overview: object, folder: Location
) -> None:
    require_writable(folder)
    files = {"summary.json": summary.json_text(overview), **summary.csv_files(summaries)}
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
