import pytest

from tests.inputs.rows import RATES, TASKS
from tests.support import ask, make_benchmark, quick_sweep, write_rows


@pytest.fixture
def score(tmp_path, monkeypatch):
    """Write {path: rows}, sweep the arguments, and give each model's samples and rate."""
    monkeypatch.chdir(tmp_path)
    benchmark = make_benchmark(tmp_path / "benchmark", TASKS)

    def run(files, *arguments, **options):
        for name, own in files.items():
            write_rows(tmp_path / name, own)
        quick_sweep(list(arguments or files), "store", benchmark=benchmark, **options).close()
        return ask("store", RATES)

    return run
