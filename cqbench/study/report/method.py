"""States the study's method, versions and digests in one paragraph for a paper, for `assembly`."""

from collections import defaultdict

import numpy as np
import scipy

from cqbench import __version__
from cqbench.core.terminal import counted
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.layout import one_line
from cqbench.scoring.manifest import ModelEntry, ScoringSection
from cqbench.scoring.tables import NO_RULE_SET
from cqbench.study.naturalness import FOLDS, SEED
from cqbench.study.ngram_model import ORDER
from cqbench.study.report.contents import Contents, in_words
from cqbench.study.resampling import RESAMPLES
from cqbench.study.similarity import IGNORED_NGRAMS

_DIGITS = 12  # of a digest
# The digest of all pins stands for the rest.
_TOOLS = ("python", "pylint", "pmd", "clang-tools", "semgrep", "lizard", "pygments", "tree-sitter")
_LEFT_OUT = {
    "not_submitted": "with no answer",
    "failed": "whose analysis failed",
    "partial": "whose analysis was partial",
}


def paragraph(contents: Contents, section: ScoringSection) -> str:
    """It tells only of the analyses that gave a result."""
    scope, tables = contents.scope, contents.tables
    languages = in_words([LANGUAGES[name].label for name in scope.languages])
    benchmark = section.benchmark
    source = ""
    if benchmark and benchmark.versions:
        source = f" of {in_words(benchmark.versions)} (digest {benchmark.digest[:_DIGITS]})"
    by_scoring = defaultdict(list)
    for model in scope.models:
        by_scoring[_scoring(section.models[model])].append(model)
    sentences = [
        f"We analyzed {contents.total('samples', 'sample')} by "
        f"{counted(len(scope.models), 'author')} for {counted(contents.tasks, 'task')}{source} in "
        f"{languages}, with cqbench {__version__}.",
        *(f"The results for {in_words(models)} {how}." for how, models in by_scoring.items()),
    ]
    if left_out := [
        f"{contents.total(column, 'sample')} {why}"
        for column, why in _LEFT_OUT.items()
        if any(row[column] for row in contents.rows("study_coverage"))
    ]:
        sentences.append(f"Counts of findings leave out {in_words(left_out)}.")
    if tables["structure_tests"]:
        target = "target" if contents.targets_are_named else "longest"
        sentences.append(
            f"We compared twelve metrics of each {target} function, averaged over a task's "
            "samples, by two-sided Welch, Mann-Whitney and Wilcoxon signed-rank tests and by "
            "Cliff's delta, with Benjamini-Hochberg q-values within each language and test."
        )
    if tables["naturalness"]:
        sentences.append(
            f"Naturalness is the cross-entropy, in bits a token, under order-{ORDER} modified "
            "Kneser-Ney models of syntax tokens whose names are replaced by their roles, with "
            f"{FOLDS} folds by task (seed {SEED})."
        )
    if tables["similarity"]:
        sentences.append(
            f"Similarity to {scope.reference} is by CrystalBLEU (k = {IGNORED_NGRAMS}), by edit "
            "similarity, and by exact match of tokens."
        )
    if tables["correlations"]:
        sentences.append(
            "Correlations with findings are Spearman's, raw and with the sample's lines held fixed."
        )
    if tables["structure_tests"] or tables["correlations"]:
        sentences.append(
            f"Intervals are 95% percentile intervals from {RESAMPLES:,} seeded resamples of tasks "
            f"(SciPy {scipy.__version__}, NumPy {np.__version__})."
        )
    if contents.were_selected:
        sentences.append("The tasks were selected for their findings, which biases correlations.")
    return one_line(" ".join(sentences))


def _scoring(entry: ModelEntry) -> str:
    protocol, rule_set = entry.scoring.protocol, entry.scoring.rule_set
    if protocol == "study":
        return "are the frozen ones of the original study"
    facts = ["no analyzer ran" if rule_set == NO_RULE_SET else rule_set and f"rule set {rule_set}"]
    digests = {"rules": entry.rules_digest, "ODC mappings": entry.mappings_digest}
    digests["pinned packages"] = entry.pins_digest
    facts += [f"{name} {digest[:_DIGITS]}" for name, digest in digests.items() if digest]
    facts.append(", ".join(f"{tool} {entry.tools[tool]}" for tool in _TOOLS if tool in entry.tools))
    details = "; ".join(filter(None, facts))
    origin = (
        "were scored" if entry.origin == "scored" else "come from results files that were scored"
    )
    return f"{origin} under the {protocol} protocol" + f" ({details})" * bool(details)
