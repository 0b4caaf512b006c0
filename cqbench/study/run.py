"""`cqbench study`: computes what no view can, keeps it in the store, and writes the report."""

from collections.abc import Iterable

import pyarrow as pa

from cqbench.core.errors import CqbenchError, require_type
from cqbench.core.locations import PathLike
from cqbench.core.terminal import tell
from cqbench.engine.jobs import Resources
from cqbench.reporting.report import report_folder, write_report
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.database import Database
from cqbench.store.store import Store, open_store
from cqbench.study.correlations import correlations
from cqbench.study.keeping import keep
from cqbench.study.report.assembly import study_report
from cqbench.study.resampling import Resamples
from cqbench.study.scope import Scope, scope_of
from cqbench.study.structure import structure_tests
from cqbench.study.text_tables import text_tables

_CHOSEN = "FROM study_samples WHERE model IN ? AND language IN ?"
# Without a benchmark, two models may give one task's id to code in different languages.
_TASKS = """
SELECT task_id FROM tasks WHERE language = $1
UNION SELECT task_id FROM study_samples WHERE language = $1
"""


def run_study(
    store: PathLike,
    *,
    output_dir: PathLike,
    reference: str | None = None,
    languages: str | Iterable[str] = (),
    models: str | Iterable[str] = (),
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Write the study of a store's models into `output_dir`, and return the store open.

    The store keeps the study's tables, in place of those of any earlier one.
    """
    require_type(Resources, resources=resources)
    with open_store(store) as opened, opened.connect() as database:
        folder = report_folder(output_dir)
        scope = scope_of(opened, reference, languages, models)
        section = opened.manifest.section(ScoringSection)
        database.override(study_samples=database.query(_CHOSEN, [scope.models, scope.languages]))
        database.override(task_metrics=database.query("FROM task_metrics"))
        tables = text_tables(database, scope, section, resources)
        database.register(**tables)
        database.register(**(statistics := _statistics(database, scope)))
        page = write_report(study_report(database, scope, section), folder)
        tell(f"Wrote the study to {folder}. Open {page}.")
        try:
            keep(opened, tables | statistics)
        except (CqbenchError, OSError) as error:
            tell(f"The study's tables are not kept in {opened.location}. {error}")
    return open_store(store)


def _statistics(database: Database, scope: Scope) -> dict[str, pa.Table]:
    tests, correlated = [], []
    database.override(correlation_samples=database.query("FROM correlation_samples"))
    for language in scope.languages:
        resamples = Resamples(language, database.query(_TASKS, [language])["task_id"])
        tests.append(structure_tests(database, scope.models, resamples))
        correlated.append(correlations(database, scope.models, resamples))
    return {
        "structure_tests": pa.concat_tables(tests),
        "correlations": pa.concat_tables(correlated),
    }
