"""Plain words for the terms of static scoring, which each section of the report picks from."""

from cqbench.reporting.layout import Term
from cqbench.scoring.explanations import CWE_CREDIT, ODC_MEANINGS
from cqbench.scoring.odc import ODC_TYPES

STRICT_NONTRIVIAL = Term(
    "Strict-nontrivial",
    "A real attempt: the code parses, has the function that was asked for, is no stub, and is not "
    "tiny beside the task's reference solution.",
)
CLEAN = Term("Clean", "A strict-nontrivial answer with no defect and no vulnerability.")
DEFECT = Term(
    "Defect", "A finding of the language's static analyzer, by a rule that the benchmark counts."
)
VULNERABILITY = Term("Vulnerability", "A finding of a Semgrep security rule.")
INTERVAL = Term("95% interval", "How far the rate depends on which tasks were asked.")
GATES = [
    Term("Submitted", "The model gave an answer."),
    Term("Parseable", "The answer is valid syntax."),
    Term("Target present", "It has a function of the name that the task asks for."),
    Term("Not a stub", "That function has the right number of parameters, and is no placeholder."),
    Term("Strict-nontrivial", "It returns no mere constant, and is not tiny beside the reference."),
    Term("Clean", "It has no defect and no vulnerability either."),
]
HIGH_SEVERITY = Term("High severity", "Its Semgrep rule is marked ERROR, HIGH or CRITICAL.")
HOLM = Term(
    "Holm's p",
    "The p-value, raised to allow for the number of pairs of models. A difference is significant, "
    "and bold, where it is under 0.05.",
)
VERDICT = Term(
    "Verdict",
    "Better or worse only if the p-value is under 0.05 after Holm's correction for all pairs of "
    "models. So an interval may exclude zero, and the change yet not be significant.",
)
ODC = Term(
    "ODC",
    "Orthogonal Defect Classification, which sorts defects by what has to change to fix them.",
)
ODC_TERMS = {odc.name: Term(odc.heading, ODC_MEANINGS[odc.name]) for odc in ODC_TYPES}
CWE = Term("CWE", f"A kind of security flaw, by its number in a public catalogue. {CWE_CREDIT}")
MEASURES = [
    Term("Halstead volume", "The size of code by its operators and operands."),
    Term("Cyclomatic", "The number of independent paths through a function."),
    Term("Nesting", "The depth of its most deeply nested block."),
]
STUDY = Term(
    "The study",
    "The research that CQBench comes from, which compared human and model-written code. The "
    "benchmark ships its results frozen, as counts from the study's own pipeline.",
)
SCORING = [
    Term(
        "Protocol",
        "How samples are judged: published gives the numbers of the CQBench paper exactly, and "
        "corrected is the same without its known faults.",
    ),
    Term("Rule set", "A digest of the rules, their ODC types and the tools' versions."),
]

_RESCORE = "A sweep with --rescore-baselines scores the benchmark's baselines afresh, to rank them."
_RUN_TESTS = "The ranks rest on tests. To rank it, sweep it with --run-tests."
# By the start of `leaderboard.not_ranked`.
_NOT_RANKED = {
    "no analyzer ran": "It was scored with --structural-only, so it has no clean rate.",
    "filler": "It gives much the same code to unrelated tasks. That can be clean, but it does not "
    "do the tasks.",
    "scored by the study": f"Its rates were not measured like the ranked ones. {_RESCORE}",
    "another protocol or rule set": "It was judged by other rules than the latest sweep, so its "
    f"rates mean something else. Sweep it again. {_RESCORE}",
    "fewer tasks": "It was scored on only some of the tasks, which may be easier or harder.",
    "other tasks": "It answered as many tasks as the ranked models, but not the same ones.",
    "no tests were run": _RUN_TESTS,
    "tests were run on other tasks": _RUN_TESTS,
}


def not_ranked(reason: str) -> Term:
    """What a value of `leaderboard.not_ranked` means."""
    kind = reason.partition(":")[0]
    return Term(f"Not ranked ({kind})", _NOT_RANKED[kind])
