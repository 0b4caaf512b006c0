"""A fast, exact evaluator of model-written Python, Java and C functions.

See docs/reference/python.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cqbench.core.errors import CqbenchError, InputError, ToolError
    from cqbench.engine.jobs import Resources
    from cqbench.inputs.answers import Columns
    from cqbench.rewards.reward import Reward
    from cqbench.scoring.evaluator import Evaluator
    from cqbench.scoring.method import Method
    from cqbench.scoring.sweep import sweep
    from cqbench.scoring.verdict import Finding, Verdict
    from cqbench.store.store import Store, open_store
    from cqbench.study.run import run_study
    from cqbench.suites.agreement import judge_agreement
    from cqbench.suites.correctness import judge_correctness
    from cqbench.suites.faithfulness import judge_faithfulness
    from cqbench.suites.importing import import_verdicts
    from cqbench.suites.parsing import parse_suites

__all__ = [
    "Columns",
    "CqbenchError",
    "Evaluator",
    "Finding",
    "InputError",
    "Method",
    "Resources",
    "Reward",
    "Store",
    "ToolError",
    "Verdict",
    "import_verdicts",
    "judge_agreement",
    "judge_correctness",
    "judge_faithfulness",
    "open_store",
    "parse_suites",
    "run_study",
    "sweep",
]

# Imported on first use, so that `cqbench --help` loads no Arrow and no DuckDB.
_HOMES = {
    "engine.jobs": ("Resources",),
    "core.errors": ("CqbenchError", "InputError", "ToolError"),
    "inputs.answers": ("Columns",),
    "scoring.evaluator": ("Evaluator",),
    "scoring.verdict": ("Finding", "Verdict"),
    "rewards.reward": ("Reward",),
    "scoring.method": ("Method",),
    "scoring.sweep": ("sweep",),
    "store.store": ("Store", "open_store"),
    "study.run": ("run_study",),
    "suites.agreement": ("judge_agreement",),
    "suites.correctness": ("judge_correctness",),
    "suites.faithfulness": ("judge_faithfulness",),
    "suites.importing": ("import_verdicts",),
    "suites.parsing": ("parse_suites",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cqbench.{module}"), name)
    raise AttributeError(f"module 'cqbench' has no attribute {name!r}")
