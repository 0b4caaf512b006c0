"""Small stores for the tests of `cqbench store`, and all that a store says."""

import shutil

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.store.files import read_table
from cqbench.store.manifest import read_manifest
from tests.support import ROOT, STARTER, in_process, quick_sweep, read_rows, write_rows

RELEASED = ROOT / "tests/stores"
_TASKS = read_rows(STARTER / "tasks.jsonl")
TASK_IDS = [
    task["task_id"]
    for language, count in (("python", 6), ("java", 2))
    for task in [task for task in _TASKS if task["language"] == language][:count]
]


def starter_rows(name):
    return [row for row in read_rows(STARTER / f"{name}.jsonl") if row["task_id"] in TASK_IDS]


def answers(author):
    """Every third is a stub, at places of the author's own, so that the models' rates differ."""
    rows = starter_rows(f"baselines/{author}")
    return [
        {"task_id": row["task_id"], "code": row["code"] if (place + len(author)) % 3 else "pass"}
        for place, row in enumerate(rows)
    ]


class Workshop:
    """Eight of the starter's tasks, with the results of the baseline `careless`."""

    def __init__(self, folder):
        self.folder = folder
        self.benchmark = folder / "benchmark"
        for name in ("tasks", "references", "results/careless"):
            write_rows(self.benchmark / f"{name}.jsonl", starter_rows(name))
        self.files = {
            author: write_rows(folder / f"{author}.jsonl", answers(author))
            for author in ("careful", "careless", "reference")
        }
        self._built = {}

    def sweep(self, store, models, **options):
        quick_sweep(models, store, **{"benchmark": self.benchmark} | options).close()
        return store

    def fresh(self, **authors):
        """A store of these models, built by one sweep. Callers must not change it."""
        key = tuple(sorted(authors.items()))
        if key not in self._built:
            models = {model: self.files[author] for model, author in authors.items()}
            self._built[key] = self.sweep(self.folder / f"fresh-{len(self._built)}", models)
        return self._built[key]

    def copy(self, place, **authors):
        return shutil.copytree(self.fresh(**authors), place)


def run(command, store, *arguments, status=0):
    return in_process("store", command, "--store", store, *arguments, status=status)


def rows(store, without=()):
    """Every stored table's rows, in an order of their own."""
    root, found = Location.of(store), {}
    for table, names in read_manifest(root).files().items():
        parts = [part for name in names for part in read_table(root / name, table)]
        whole = pa.concat_tables(parts) if parts else pa.table({})
        kept = whole.drop_columns([name for name in without if name in whole.column_names])
        found[table] = sorted(map(repr, kept.to_pylist()))
    return found


def strays(store):
    """The files below `data/` that the manifest does not list."""
    held = {str(file.relative_to(store)) for file in store.glob("data/*/*")}
    return held - read_manifest(Location.of(store)).file_names()
