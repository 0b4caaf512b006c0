"""Which files a scan takes."""

import os
import random

import pytest

from cqbench import InputError
from cqbench.scanning.files import find_files
from cqbench.scanning.settings import Settings
from tests.scanning.conftest import git, write_files

NAMES = [
    f"{folder}{name}"
    for folder in ("", "a/", "b/", "a/b/", "a/b/a/", "b/x.c/")
    for name in ("x.py", "y.c", "a.java")
]
PATTERNS = [
    *("a", "b/", "/a", "/b/", "a/b", "*.py", "/*.c", "x.*", "**/b/y.c", "a/**", "a/*", "*", "*/"),
    *("[xy].c", "a/**/x.py", "?.java", "x.c/", "# a", "", "\\", "y.c  "),
]


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "work", dict.fromkeys(NAMES, "")))

    def find(*paths, exclude=(), language=None):
        settings = Settings(folder=tmp_path / "work")
        return [file.name for file in find_files(paths, language, exclude, settings)]

    return find


def test_what_is_ignored_is_what_git_ignores(find, tmp_path):
    work, chance = tmp_path / "work", random.Random(0)
    git(work, "init")
    for _ in range(150):
        lists = {
            name: "\r\n".join(
                chance.choice(["", "!"]) + each for each in chance.sample(PATTERNS, 3)
            )
            for name in (".gitignore", "a/.gitignore", ".git/info/exclude")
        }
        write_files(work, lists)
        listed = git(work, "ls-files", "--others", "--exclude-standard").split()
        kept = sorted(set(listed) & set(NAMES))
        for folder in (".", "a/b"):
            if own := [name for name in kept if name.startswith(folder.strip("."))]:
                assert find(folder) == own, lists


def test_a_named_path_is_taken_though_ignored_but_not_if_excluded(find, tmp_path):
    write_files(tmp_path / "work", {".gitignore": "a/\n*.c\n"})
    assert find("y.c", "./y.c", "a/b/a") == ["a/b/a/a.java", "a/b/a/x.py", "y.c"]
    assert find("y.c", "a/x.py", "x.py", exclude=["*.c", "a"]) == ["x.py"]
    assert find(".", exclude=["./b"], language="python") == ["x.py"]


def test_exclude_applies_within_a_folder_that_lies_elsewhere(find, tmp_path):
    write_files(tmp_path / "tests/project", {"main.c": "", "tests/check.c": ""})
    assert find("../tests/project", exclude=["tests"]) == ["../tests/project/main.c"]


def test_links_are_followed_only_where_named(find, tmp_path, capsys):
    outside = write_files(tmp_path / "outside", {"secret.py": ""})
    folder = write_files(tmp_path / "work/links", {"real.py": ""})
    for name, target in {"loop": ".", "file.py": outside / "secret.py", "gone.py": "x"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.py")
    assert find("links") == find("links/loop") == ["links/real.py"]
    assert "3 symbolic links" in capsys.readouterr().err
    assert find("links/file.py") == ["links/file.py"]


def test_a_folder_without_source_files_is_not_clean(find, tmp_path):
    write_files(tmp_path / "work", {"docs/index.md": ""})
    with pytest.raises(InputError, match="no file to scan in docs"):
        find("docs")
