import pytest

from cqbench import sweep
from tests.browser import MARKUP
from tests.support import CARELESS, STARTER, in_process, read_rows, write_rows

COPIER = f"={MARKUP} 100% $x_1 & \\end{{table}} é"


@pytest.fixture(scope="session")
def studied(tmp_path_factory, private_home):
    """The folder of a `store` and its `study`. The starter's baselines are there without code.

    One model has two samples a task, of which the first copies the reference.
    """
    folder = tmp_path_factory.mktemp("studied")
    rows = [
        row | {"sample": number}
        for number, file in enumerate([STARTER / "baselines/reference.jsonl", CARELESS])
        for row in read_rows(file)
    ]
    models = {COPIER: write_rows(folder / "copier.jsonl", rows), "mine": CARELESS}
    sweep(models, benchmark="starter", languages="python", store=folder / "store").close()
    in_process("study", "--store", folder / "store", "--output-dir", folder / "study")
    return folder
