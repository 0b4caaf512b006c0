"""Python's defect analyzer, for the worker: pylint, kept warm by `scripts/warm_pylint.py`."""

from collections.abc import Sequence

from cqbench.analyzers.analyzer import Analyzer, Outcome, Sample, Setup
from cqbench.core.forks import lazy
from cqbench.runtime.supervisor import AnalysisError, Server
from cqbench.toolchain.environment import Environment


class Pylint(Analyzer):
    name = "pylint"

    @staticmethod
    def environment(setup: Setup) -> Environment:
        return setup.python

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        return list(map(_outcome, samples, self._server.ask_each(each.code for each in samples)))

    @lazy
    def _server(self) -> Server:
        return self._serve("pylint", "languages.python.scripts.warm_pylint")


def _outcome(sample: Sample, reply: Outcome) -> Outcome:
    if isinstance(reply, AnalysisError) or "unreadable" not in reply:
        return reply
    return AnalysisError(reply["unreadable"]) if sample.facts["parseable"] else {"defects": []}
