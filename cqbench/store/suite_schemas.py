"""The tables that `cqbench suites` adds to a store. docs/suite-views.md explains each column."""

import pyarrow as pa

_TEXT, _FLAG, _COUNT, _REAL = pa.string(), pa.bool_(), pa.int32(), pa.float64()
_SAMPLE = {"model": _TEXT, "instance_id": _COUNT, "sample": _COUNT}
_PAIR = {"model": _TEXT, "suite_model": _TEXT}
_KIND = {"library": _TEXT, "perturbation_type": _TEXT}

PROBLEMS = pa.schema({"instance_id": _COUNT, **_KIND})
ROLLOUTS = pa.schema(
    {**_SAMPLE, "parse_ok": _FLAG, "parse_error": _TEXT, "n_tests": _COUNT, "finish_reason": _TEXT}
)
FAITHFULNESS = pa.schema(
    {
        **_SAMPLE,
        "test_idx": _COUNT,
        "ref_pass": _FLAG,
        "error": _TEXT,
        "setup_code": _TEXT,
        "check_code": _TEXT,
    }
)
CORRECTNESS = pa.schema({**_SAMPLE, "passed": _FLAG, "error": _TEXT, "code": _TEXT})
AGREEMENT_RUNS = pa.schema({**_PAIR, **_SAMPLE, "correct": _FLAG, "passes": _TEXT})
AGREEMENT_TESTS = pa.schema({**_PAIR, **_SAMPLE, "test_idx": _COUNT, "place": _COUNT})
SUITE_INTERVALS = pa.schema(
    {"job": _TEXT, **_PAIR, **_KIND, "metric": _TEXT, "ci_lo": _REAL, "ci_hi": _REAL}
)

PER_JOB = {
    "faithfulness": {"rollouts": ROLLOUTS, "faithfulness": FAITHFULNESS},
    "correctness": {"correctness": CORRECTNESS},
    "agreement": {"agreement_runs": AGREEMENT_RUNS, "agreement_tests": AGREEMENT_TESTS},
}
SUITE_TABLES = {
    "problems": PROBLEMS,
    "suite_intervals": SUITE_INTERVALS,
    **{name: schema for tables in PER_JOB.values() for name, schema in tables.items()},
}
