"""Asks git which lines have changed since a revision, for `cqbench scan --since`."""

import codecs
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cqbench.core.errors import InputError, ToolError
from cqbench.scanning.files import SourceFile, repository_of

Lines = list[range]
_EVERY_LINE = [range(1, 1 << 31)]

# No setting of the user's or the repository's may change the output, or run a program to make it.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "diff.autoRefreshIndex=false")
_DIFF = (
    *("diff-index", "--patch", "--unified=0", "--inter-hunk-context=0", "--find-renames"),
    *("--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix"),
    "--ignore-submodules",
    "--output-indicator-new=>",  # so that no line of a file can pass for a heading
)
_HEADING = re.compile(
    rb'^(?:\+\+\+ (?:"(?P<quoted>.*)"|(?P<plain>.*?))\t?$'
    rb"|@@ -\S+ \+(?P<first>\d+)(?:,(?P<count>\d+))? @@)",
    re.MULTILINE,
)


def changed_lines(files: Sequence[SourceFile], revision: str) -> dict[SourceFile, Lines]:
    """For the files that have any. All of a file is new if git does not track it."""
    if not shutil.which("git"):
        raise ToolError("--since needs git, which is not installed.")
    by_repository: dict[Path, dict[Path, SourceFile]] = defaultdict(dict)
    for file in files:
        if not (file.path and (repository := repository_of(file.path.resolve()))):
            name = file.name if file.path else "Standard input"
            raise InputError(f"{name} is in no git repository. Leave out --since.")
        by_repository[repository][file.path.resolve()] = file
    changed = {}
    for repository, own in by_repository.items():
        hunks = _hunks(repository, revision)
        names = _git(repository, "ls-files", "-z").split(b"\0")
        tracked = {repository / os.fsdecode(name) for name in names}
        for path, file in own.items():
            if lines := hunks.get(path) if path in tracked else _EVERY_LINE:
                changed[file] = lines
    return changed


def _hunks(repository: Path, revision: str) -> dict[Path, Lines]:
    named = f"{revision}^{{tree}}"
    try:
        tree = _git(repository, "rev-parse", "--verify", "--end-of-options", named).decode().strip()
    except InputError as error:
        raise InputError(f"--since {revision} names no revision. {error}") from None
    hunks, path = defaultdict(list), repository
    for heading in _HEADING.finditer(_git(repository, *_DIFF, tree, "--")):
        if heading["first"] is None:
            name = heading["plain"] or codecs.escape_decode(heading["quoted"])[0]
            path = repository / os.fsdecode(name)
        elif count := int(heading["count"] or 1):
            hunks[path].append(range(int(heading["first"]), int(heading["first"]) + count))
    return hunks


def _git(repository: Path, *arguments: str) -> bytes:
    # In a hook, git sets variables that would point every command at the hook's own repository.
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DIFF_OPTS")
    }
    done = subprocess.run(
        [*_GIT, *arguments], cwd=repository, env=variables, capture_output=True, check=False
    )
    if done.returncode:
        raise InputError(f"In {repository}, git says: {os.fsdecode(done.stderr).strip()}")
    return done.stdout
