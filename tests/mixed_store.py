"""A store with every kind of model in it, and its rows according to the starter's results."""

from functools import cache

from tests.support import ROOT, STARTER, cqbench, read_rows, write_rows

# It has three samples a task, and a name that means something in each output format.
SEVERAL = "=x' <img src=x onerror=alert(1)> | $\\frac$ **b** [l](u) 模"
AUTHORS = ("careful", "hurried", "careless")
TASKS = read_rows(STARTER / "tasks.jsonl")[1::2]
_IDS = {task["task_id"] for task in TASKS}


def starter_rows(name):
    return [row for row in read_rows(STARTER / f"{name}.jsonl") if row["task_id"] in _IDS]


def as_frozen(row):
    unknown = ("protocol", "rule_set", "defect_findings", "vulnerability_findings")
    return {key: value for key, value in row.items() if key not in unknown} | {
        "cwes": [],
        "static_analysis_status": "precomputed_frozen_study_results",
        "complexity": {key: value for key, value in row["complexity"].items() if "_mean" in key},
    }


def _samples(author, number):
    code = {row["task_id"]: row["code"] for row in starter_rows(f"baselines/{author}")}
    return [
        row | {"sample": number, "code": code.get(row["task_id"])}
        for row in starter_rows(f"results/{author}")
    ]


SCORED = {author: _samples(author, 0) for author in AUTHORS} | {
    SEVERAL: [row for n, author in enumerate(AUTHORS) for row in _samples(author, n) if row["code"]]
}
# The last by name: careless, but with the reference's answer to a task that no other model passes.
_PASSED = {row["task_id"] for rows in SCORED.values() for row in rows if row["clean_strict"]}
_HARD = min(_IDS - _PASSED)
SCORED["lucky"] = [
    reference if row["task_id"] == _HARD else row
    for row, reference in zip(SCORED["careless"], _samples("reference", 0), strict=True)
]
ROWS = SCORED | {"frozen": [as_frozen(row) for row in starter_rows("results/hurried")]}


@cache
def mixed_store(session_folder):
    folder = session_folder / "mixed"
    benchmark = folder / "benchmark"
    write_rows(benchmark / "tasks.jsonl", TASKS)
    write_rows(benchmark / "references.jsonl", starter_rows("references"))
    write_rows(benchmark / "results/frozen.jsonl", ROWS["frozen"])
    predictions = [
        {"model": model, **{key: row[key] for key in ("task_id", "sample", "code")}}
        | ({"finish_reason": "length" if row["sample"] else "stop"} if model == SEVERAL else {})
        for model, rows in SCORED.items()
        for row in rows
        if row["code"]
    ]
    file = write_rows(folder / "predictions.jsonl", predictions)
    rules = ["--rules", STARTER / "rules/semgrep.yaml", "--mappings", ROOT / "mappings"]
    cqbench("sweep", file, "--benchmark", benchmark, "--store", folder / "store", *rules)
    return folder / "store"
