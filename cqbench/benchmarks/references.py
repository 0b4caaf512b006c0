"""The rows of references.jsonl: a reference solution's sizes, measured like any sample."""

from collections.abc import Mapping
from typing import Any

# Stands in for a reference while the references themselves are being measured.
UNMEASURED = {"human_metrics": {"token_count": None, "ast_node_count": None}}


def reference_row(verdict: Mapping[str, Any]) -> dict[str, Any]:
    complexity = verdict["complexity"]
    return {
        "task_id": verdict["task_id"],
        "human_metrics": {
            name: verdict[name] for name in ("token_count", "ast_node_count", "statement_count")
        },
        "human_complexity": {
            "nloc": complexity["nloc_mean"],
            "halstead_v": complexity["halstead_volume_mean"],
        },
    }
