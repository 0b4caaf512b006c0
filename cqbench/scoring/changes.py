"""Puts models into a store and takes them out, and brings the tables that span them up to date.

A sweep, and `cqbench store rename`, `remove` and `merge`, all change scoring's section through it.
"""

from collections import Counter
from collections.abc import Mapping

import pyarrow as pa

from cqbench.scoring.manifest import ModelEntry, Scoring, ScoringSection
from cqbench.scoring.statistics import update_resamples
from cqbench.scoring.tables import MODELS, NO_RULE_SET
from cqbench.store.transaction import Content, Transaction

# Without a benchmark, the tasks are those that some model has answered.
_ANSWERED_TASKS = """
SELECT task_id, min(language) AS language FROM verdicts GROUP BY task_id ORDER BY task_id
"""


def model_table(models: Mapping[str, ModelEntry], ranked_scoring: Scoring | None) -> pa.Table:
    """The table `models`. Only models scored under `ranked_scoring` are ranked."""
    rows = [
        {"model": model, "origin": entry.origin, "ranked": entry.scoring == ranked_scoring}
        | entry.scoring.model_dump()
        for model, entry in sorted(models.items())
    ]
    return pa.Table.from_pylist(rows, MODELS)


class ModelChanges:
    def __init__(self, change: Transaction) -> None:
        self._change = change
        self.section = change.manifest.section(ScoringSection)
        self.entries = self.section.models
        self.changed: set[str] = set()  # the models whose statistics no longer hold

    def put(self, name: str, entry: ModelEntry, tables: Mapping[str, Content]) -> None:
        """In place of any model of that name."""
        if earlier := self.entries.get(name):
            self._change.drop(earlier.folder)
        self.entries[name] = entry.model_copy(update={"folder": self._change.add(tables)})
        self.changed.add(name)

    def remove(self, name: str) -> None:
        self._change.drop(self.entries.pop(name).folder)
        self.changed.add(name)

    def rank_what_is_there(self) -> None:
        """Keep the ranked scoring if a sweep of these models could have left it, or else take
        the commonest that one could. Sweeps with analyzers count first, and baselines last.
        """
        entries = self.entries.values()
        scored = [entry.scoring for entry in entries if entry.origin == "scored"]
        analyzed = [scoring for scoring in scored if scoring.rule_set != NO_RULE_SET]
        imported = [entry.scoring for entry in entries if entry.scoring.protocol != "study"]
        candidates = Counter(analyzed or scored or imported)
        if candidates and self.section.ranked_scoring not in candidates:
            [(self.section.ranked_scoring, _)] = candidates.most_common(1)

    def finish(self, tasks: pa.Table | None = None) -> ScoringSection:
        """The section to commit. `tasks` are the benchmark's, unless the store has them already."""
        change, section = self._change, self.section
        if not (self.entries and section.benchmark):  # so the store is free for any benchmark
            change.drop(section.folder)
            return ScoringSection()
        if section.folder in change.damaged:  # without its resamples, all are computed again
            change.drop(section.folder)
            self.changed |= self.entries.keys()
        models = model_table(self.entries, section.ranked_scoring)
        with change.connect(models=models) as database:
            resamples = update_resamples(database, sorted(self.changed))
            if not section.benchmark.versions:
                both = [database.query("FROM tasks LIMIT 0"), database.query(_ANSWERED_TASKS)]
                tasks = pa.concat_tables(both, promote_options="default")
            elif tasks is None:
                tasks = database.query("FROM tasks")
        change.drop(section.folder)
        section.folder = change.add({"tasks": tasks, "models": models, "resamples": resamples})
        section.benchmark.tasks = len(tasks)
        return section
