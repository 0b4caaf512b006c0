"""The tables of a store. docs/store.md explains each column."""

import pyarrow as pa

from cqbench.engine.facts import METRICS, SCAN_ERRORS, TEXTS
from cqbench.inputs.tasks import TASKS
from cqbench.store.suite_schemas import SUITE_TABLES

ODC_COUNTS = (
    "def_assignment",
    "def_algorithm",
    "def_interface",
    "def_checking",
    "def_timing",
    "def_function_class_object",
)
RATES = (
    "submitted_rate",
    "parseable_rate",
    "target_present_rate",
    "nonstub_rate",
    "strict_nontrivial_rate",
    "defect_free_rate",
    "vulnerability_free_rate",
    "high_severity_free_rate",
    "clean_nonstub_at_1",
    "clean_strict_at_1",
)
NO_RULE_SET = "none"  # of a --structural-only run

_TEXT, _FLAG, _COUNT, _REAL = pa.string(), pa.bool_(), pa.int32(), pa.float64()
_SAMPLE = {"model": _TEXT, "task_id": _TEXT, "sample": _COUNT, "language": _TEXT}
_POSITION = dict.fromkeys(("line", "column", "end_line", "end_column"), _COUNT)
_FUNCTION_COUNTS = ("detected", "computable", "dropped", "nested", "outermost")
_SUMMARIES = ("sum", "mean", "median", "min", "max")

SAMPLES = pa.schema(
    {
        **_SAMPLE,
        "submitted": _FLAG,
        "code": _TEXT,
        "raw_text": _TEXT,
        "finish_reason": _TEXT,
        "key": _TEXT,
    }
)
VERDICTS = pa.schema(
    {
        **_SAMPLE,
        "position": _COUNT,
        "benchmark_version": _TEXT,
        "stratum": _TEXT,
        "protocol": _TEXT,
        "rule_set": _TEXT,
        "status": _TEXT,
        "submitted": _FLAG,
        "finish_reason": _TEXT,
        "parseable": _FLAG,
        "target_present": _FLAG,
        "target_matches_arity": _FLAG,
        "explicit_stub": _FLAG,
        "constant_noop_only": _FLAG,
        "undersized": _FLAG,
        "nonstub": _FLAG,
        "structural_strict_nontrivial": _FLAG,
        "complexity_non_degenerate": _FLAG,
        "strict_nontrivial": _FLAG,
        "token_count": _COUNT,
        "ast_node_count": _COUNT,
        "statement_count": _COUNT,
        "target_token_ratio": _REAL,
        "target_ast_ratio": _REAL,
        "complexity_nloc_ratio": _REAL,
        "complexity_halstead_volume_ratio": _REAL,
        "defects_total": _COUNT,
        **dict.fromkeys(ODC_COUNTS, _COUNT),
        "vulns_total": _COUNT,
        "vulns_high_sev": _COUNT,
        "cwes": TEXTS,
        "static_analysis_status": _TEXT,
        "failure": _TEXT,
        "semgrep_error": _FLAG,
        "semgrep_errors": SCAN_ERRORS,
        "diagnostics": TEXTS,
        "complexity": pa.struct(
            {
                "language": _TEXT,
                "analysis_status": _TEXT,
                **{f"function_count_{kind}": _COUNT for kind in _FUNCTION_COUNTS},
                "function_names": TEXTS,
                "function_name_lengths": pa.list_(_COUNT),
                **{f"{metric}_{summary}": _REAL for metric in METRICS for summary in _SUMMARIES},
            }
        ),
        "lexical_tokens": TEXTS,
    }
)
FINDINGS = pa.schema(
    {
        **_SAMPLE,
        "kind": _TEXT,
        "number": _COUNT,
        "rule": _TEXT,
        "odc_type": _TEXT,
        "odc_category": _TEXT,
        "cwes": TEXTS,
        "severity": _TEXT,
        "high_severity": _FLAG,
        "message": _TEXT,
        **_POSITION,
        "reported": pa.struct(_POSITION),
        "tag": _TEXT,
    }
)
MODELS = pa.schema(
    {"model": _TEXT, "origin": _TEXT, "protocol": _TEXT, "rule_set": _TEXT, "ranked": _FLAG}
)
RESAMPLES = pa.schema(
    {
        "model": _TEXT,
        "baseline": _TEXT,
        "language": _TEXT,
        "metric": _TEXT,
        "n": pa.int64(),
        **dict.fromkeys(("mean", "ci_lo", "ci_hi", "p_value"), _REAL),
    }
)

PER_MODEL = {"samples": SAMPLES, "verdicts": VERDICTS, "findings": FINDINGS}
PER_STORE = {"tasks": TASKS, "models": MODELS, "resamples": RESAMPLES}
TABLES = PER_STORE | PER_MODEL | SUITE_TABLES
