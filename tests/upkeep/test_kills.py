"""A kill at any step of a change leaves the old store or the new, and a second run finishes it.

A kill leaves the files as they are at that moment. So one run, with a copy of the store taken
around each write and each deletion, shows what every kill would leave.
"""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from cqbench.core.locations import Location
from cqbench.store.manifest import read_manifest
from tests.support import in_process, snapshot
from tests.upkeep.stores import RELEASED, rows, run, strays

pytestmark = pytest.mark.slow


@contextmanager
def copies_at_each_step(store, folder):
    copies, last = [], {}
    draft, delete = Location._draft, Location.delete

    def take_copy():
        nonlocal last
        if (now := snapshot(store)) != last:
            last = now
            copies.append(shutil.copytree(store, folder / str(len(copies))))

    @contextmanager
    def watched_draft(place):
        with draft(place) as path:
            take_copy()
            yield path
        take_copy()

    def watched_delete(file, **options):
        delete(file, **options)
        take_copy()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Location, "_draft", watched_draft)
        patch.setattr(Location, "delete", watched_delete)
        yield copies
    assert last == snapshot(store), "something else wrote to the store"


def verdict_copies(store):
    return {file.parent.name for file in store.glob("faithfulness/**/data.parquet")}


def listed_files(store):
    names = read_manifest(Location.of(store)).file_names()
    return {name: (store / name).read_bytes() for name in names}


def files_of_views(store):
    return re.findall(r"'(data/\w+/\w+\.parquet)'", (store / "views.sql").read_text())


@pytest.fixture(scope="module")
def both_jobs(workshop, tmp_path_factory):
    """A store in which `careful` has results of both jobs, so that each change is to both."""
    suites = shutil.copytree(RELEASED / "format-2", tmp_path_factory.mktemp("kills") / "suites")
    run("remove", suites, "careless", "hurried", "reference", "partial")
    store = workshop.sweep(suites.parent / "both", {"careful": workshop.files["careful"]})
    run("merge", store, suites)
    return store


@pytest.mark.parametrize("change", ["rename", "remove", "merge", "append"])
def test_a_kill_at_each_step(workshop, both_jobs, tmp_path, change):
    start = workshop.fresh(a="careful") if change == "merge" else both_jobs
    store = shutil.copytree(start, tmp_path / "store")
    flags = ["--benchmark", workshop.benchmark, "--structural-only", "--language=python"]
    command = {
        "rename": ["store", "rename", "careful", "zed"],
        "remove": ["store", "remove", "careful"],
        "merge": ["store", "merge", both_jobs],
        "append": ["sweep", f"careful={workshop.files['reference']}", "--append", *flags],
    }[change]
    with copies_at_each_step(store, tmp_path) as copies:
        in_process(*command, "--store", store)
    old, new = rows(start), rows(store)
    assert old != new
    by_manifest = {(copy / "manifest.json").read_bytes(): copy for copy in copies}
    assert [rows(copy) for copy in by_manifest.values()] == [old, new]
    last_old = next(iter(by_manifest.values()))
    for copy in copies:
        whole = start if int(copy.name) <= int(last_old.name) else store
        assert listed_files(copy) == listed_files(whole)
        assert verdict_copies(copy) >= verdict_copies(whole)
        assert all((copy / name).exists() for name in files_of_views(copy))

    # The second run of a rename or a removal that was committed finds no such model.
    first_new = copies[int(last_old.name) + 1]
    for copy, status in ((last_old, 0), (first_new, 2 * (change in ("rename", "remove")))):
        in_process(*command, "--store", copy, status=status)
        assert (rows(copy), verdict_copies(copy)) == (new, verdict_copies(store))
        assert set(files_of_views(copy)) == set(listed_files(copy))
        assert change == "append" or strays(copy) == set()


@pytest.mark.heavy
def test_a_kill_of_an_export_leaves_whole_files(both_jobs, tmp_path):
    (output := tmp_path / "output").mkdir()
    before = snapshot(both_jobs)
    with copies_at_each_step(output, tmp_path) as copies:
        run("export", both_jobs, "--output-dir", output)
    assert snapshot(both_jobs) == before
    for copy in copies:
        for file in filter(Path.is_file, copy.rglob("[!.]*")):
            assert file.read_bytes() == (output / file.relative_to(copy)).read_bytes()
    halfway = copies[len(copies) // 2]
    run("export", both_jobs, "--output-dir", halfway)
    assert len(snapshot(halfway)) == len(snapshot(output))
