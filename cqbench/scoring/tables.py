"""The tables that scoring stores, and the groups of columns that Python code refers to.

`queries/scoring/tables/` declares the tables, and docs/reference/views.md explains each column.
"""

from cqbench.store.catalog import schema

SAMPLES, VERDICTS, FINDINGS = schema("samples"), schema("verdicts"), schema("findings")
MODELS, RESAMPLES = schema("models"), schema("resamples")
PER_MODEL = {"samples": SAMPLES, "verdicts": VERDICTS, "findings": FINDINGS}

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
TEST_RATES = ("passed_at_1", "clean_and_correct_at_1")  # over the tasks whose tests were run
NO_RULE_SET = "none"  # of a --structural-only run
