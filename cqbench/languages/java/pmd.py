"""Java's defect analyzer, for the worker: PMD, kept warm by `scripts/warm_pmd.py`."""

from collections.abc import Sequence
from operator import itemgetter

from cqbench.analyzers.analyzer import Analyzer, Outcome, Sample, Setup
from cqbench.core.forks import lazy
from cqbench.languages.java.language import PMD_VERSION
from cqbench.runtime.supervisor import AnalysisError, Server
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.pins import PYTHONS

_BY_POSITION = itemgetter("line", "column", "end_line", "end_column", "rule", "message")


def pmd_environment(version: str = PMD_VERSION) -> Environment:
    return Environment(
        "pmd",
        (f"pmd={version}", "openjdk=21.0.10", PYTHONS["3.12"], "pip"),
        {"jpype": ("jpype1==1.6.0", "packaging==25.0")},
    )


class Pmd(Analyzer):
    name = "PMD"

    @staticmethod
    def environment(setup: Setup) -> Environment:
        return pmd_environment(setup.version or PMD_VERSION)

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        texts = (each.text("for_defects") for each in samples if "too_deep" not in each.facts)
        replies = iter(self._server.ask_each(texts))
        return [
            AnalysisError(each.facts["too_deep"])
            if "too_deep" in each.facts
            else _outcome(each, next(replies))
            for each in samples
        ]

    @lazy
    def _server(self) -> Server:
        return self._serve("jpype", "languages.java.scripts.warm_pmd")


def _outcome(sample: Sample, reply: Outcome) -> Outcome:
    if isinstance(reply, AnalysisError):
        return reply
    accepted = {"accepted": sample.sources["is_balanced"]}
    if reply.get("is_valid"):
        return {**accepted, "defects": [], "unseen": [f"PMD: {reply['refusal']}"]}
    if "refusal" in reply:
        return {"refused": True, "defects": [], "diagnostics": [f"PMD: {reply['refusal']}"]}
    return {**accepted, "defects": sample.placed(sorted(reply["findings"], key=_BY_POSITION))}
