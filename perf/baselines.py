"""The two pipelines that the product is measured against. Neither computes structure or scores."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from perf import plain_tools as tools
from perf.workload import RULES, Sample


def per_task(samples: list[Sample]) -> float:
    """Seconds to start each analyzer anew for every sample, as the original evaluator does."""
    with TemporaryDirectory() as name:
        started = time.perf_counter()
        for number, sample in enumerate(samples):
            file = tools.write_file(Path(name), str(number), sample.language, sample.code)
            if sample.language == "python":
                tools.pylint([file])
            elif sample.language == "java":
                tools.pmd(file)
            else:
                tools.clang_tidy(file)
            tools.semgrep(file, RULES)
        return time.perf_counter() - started


def batched(samples: list[Sample]) -> float:
    """Seconds for one Semgrep, one pylint, one PMD and a pool of clang-tidy, each on all cores."""
    with TemporaryDirectory() as name:
        root = Path(name)
        started = time.perf_counter()
        files = [
            tools.write_file(root, f"s{n}", sample.language, sample.code)
            for n, sample in enumerate(samples)
        ]
        tools.semgrep(root, RULES, tools.CORES)
        if python := [file for file in files if file.suffix == ".py"]:
            # In one flat folder: pylint searches a folder per file on every import otherwise.
            (root / "flat").mkdir()
            tools.pylint(
                [file.rename(root / f"flat/{file.parent.name}.py") for file in python], tools.CORES
            )
        if (root / "java").exists():
            tools.pmd(root / "java", tools.CORES)
        with ThreadPoolExecutor(tools.CORES) as pool:
            list(pool.map(tools.clang_tidy, [file for file in files if file.suffix == ".c"]))
        return time.perf_counter() - started
