"""Times `cqbench scan` on folders of source files, beside the analyzers' own command lines.

    python -m perf.scan_speed [--files N] [--pinned] [FOLDER...]

With --pinned or no folder it takes Python's standard library and `java.util` from the pinned tools.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cqbench.analyzers.protocols import CORRECTED
from cqbench.languages.java.pmd import pmd_environment
from cqbench.languages.structure import python_environment
from cqbench.toolchain.install import ensure
from perf import plain_tools as tools
from perf.measure import COMMAND, show, workspace
from perf.workload import MAPPINGS, RULES

_SUFFIXES = (".py", ".java", ".c", ".h")
_UNCHANGED_FILES = 1000


def pinned_trees(scratch: Path) -> list[Path]:
    with zipfile.ZipFile(ensure(pmd_environment()).prefix / "lib/jvm/lib/src.zip") as sources:
        names = [name for name in sources.namelist() if name.startswith("java.base/java/util/")]
        sources.extractall(scratch, names)
    library = ensure(python_environment(CORRECTED)).prefix / f"lib/python{CORRECTED.python}"
    return [library, scratch / "java.base/java/util"]


def copied(tree: Path, folder: Path, most: int | None) -> list[Path]:
    """Only the source files, evenly thinned out, so that both sides are given the same."""
    names = sorted(
        file.relative_to(tree)
        for file in tree.rglob("*")
        if file.suffix in _SUFFIXES and file.is_file() and not file.is_symlink()
    )
    names = [name for name in names if "site-packages" not in name.parts]
    count = min(most or len(names), len(names))
    files = []
    for name in (names[number * len(names) // count] for number in range(count)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files.append(Path(shutil.copyfile(tree / name, folder / name)))
    return files


def batched(folder: Path, files: list[Path]) -> float:
    """Seconds for one Semgrep, one pylint, one PMD and a pool of clang-tidy, each on all cores."""
    started = time.perf_counter()
    tools.semgrep(folder, RULES, tools.CORES)
    if python := [file for file in files if file.suffix == ".py"]:
        tools.pylint(python, tools.CORES)
    if any(file.suffix == ".java" for file in files):
        tools.pmd(folder, tools.CORES)
    with ThreadPoolExecutor(tools.CORES) as pool:
        list(pool.map(tools.clang_tidy, [file for file in files if file.suffix in (".c", ".h")]))
    return time.perf_counter() - started


def scanned(*paths: Path) -> tuple[float, dict[str, list[dict[str, str]]]]:
    options = ["--rules", RULES, "--mappings", MAPPINGS, "--format", "json"]
    started = time.perf_counter()
    done = subprocess.run(
        [*COMMAND, "scan", *map(str, [*paths, *options])], capture_output=True, check=False
    )
    taken = time.perf_counter() - started
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return taken, json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--pinned", action="store_true", help="the pinned trees too")
    parser.add_argument("--files", type=int, help="at most this many of each folder")
    arguments = parser.parse_args()
    tools.commands()
    with workspace() as scratch:
        trees = pinned_trees(scratch / "jdk") if arguments.pinned or not arguments.folders else []
        every = []
        for number, tree in enumerate([*trees, *arguments.folders]):
            files = copied(tree, folder := scratch / f"trees/{number}", arguments.files)
            every += files
            ours, output = scanned(folder)
            theirs = batched(folder, files)
            statuses = Counter(file["status"] for file in output["files"])
            show(
                f"{tree.name}: {len(files):,} files {dict(statuses)}, "
                f"{len(output['findings']):,} findings",
                f"{ours:.1f} s against {theirs:.1f} s batched: {theirs / ours:.2f}x",
            )
        again = every[:_UNCHANGED_FILES]
        show(f"a second scan of {len(again):,} of those files", f"{scanned(*again)[0]:.2f} s")


if __name__ == "__main__":
    main()
