"""A store of checkpoints, a hostile name and frozen results, made without running an analyzer."""

from tests.mixed_store import TASKS, as_frozen, starter_rows
from tests.support import ROOT, STARTER, in_process, write_rows

HOSTILE = "<img src=x onerror=alert(1)> $\\frac 50% & #_ 模"
# Of every five tasks, how many have the reference's answer and not the careless one.
_STEPS = {20: 1, 100: 5, 900: 4, 1000: 0}
_GOOD, _BAD = starter_rows("results/reference"), starter_rows("results/careless")
RESULTS = {
    **{
        f"step-{step}": [(_GOOD if n % 5 < good else _BAD)[n] for n in range(len(TASKS))]
        for step, good in _STEPS.items()
    },
    HOSTILE: starter_rows("results/hurried"),
    "careful": starter_rows("results/careful"),
    "frozen": list(map(as_frozen, starter_rows("results/careful"))),
}


def imported_report(folder):
    benchmark = folder / "benchmark"
    write_rows(benchmark / "tasks.jsonl", TASKS)
    write_rows(benchmark / "references.jsonl", starter_rows("references"))
    for model, rows in RESULTS.items():
        write_rows(benchmark / f"results/{model}.jsonl", rows)
    rules = ["--rules", STARTER / "rules/semgrep.yaml", "--mappings", ROOT / "mappings"]
    in_process("sweep", "--benchmark", benchmark, "--store", folder / "store", *rules)
    in_process("report", "--store", folder / "store", "--output-dir", folder / "report")
    return folder / "report"
