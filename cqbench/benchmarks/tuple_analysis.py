"""The job that `build` gives the workers: a tuple's signature, and the facts about its code.

The unit is a tuple and not a piece of code, so the driver has a quarter of the keys to hold.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from cqbench.analyzers.protocols import CORRECTED
from cqbench.core.digests import code_key
from cqbench.engine.jobs import Job
from cqbench.languages.structure import python_environment, reader_server
from cqbench.runtime.supervisor import AnalysisError, Server, Supervisor
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.facts import FACTS
from cqbench.toolchain.environment import Environment

_TUPLE_FACTS = pa.schema(
    {
        "key": pa.string(),
        "signature": pa.struct({"text": pa.string(), "name": pa.string(), "arity": pa.int32()}),
        "facts": pa.list_(pa.struct(list(FACTS))),
        "failure": pa.string(),
    }
)


def function_reader(supervisor: Supervisor) -> Server:
    return reader_server(supervisor, CORRECTED, "functions")


@dataclass(frozen=True)
class TupleAnalysis(Job):
    analysis: Analysis
    codes_each: float
    sources = ("benchmarks/tuple_analysis.py",)

    def start(self, *, overlap: bool = False) -> "TupleWorker":
        return TupleWorker(self.analysis, overlap)

    def environments(self, languages: Iterable[str]) -> list[Environment]:
        needed = self.analysis.environments(languages)
        reader = python_environment(CORRECTED)
        return needed if reader in needed else [*needed, reader]

    def settings(self, language: str) -> object:
        return self.analysis.fingerprint(language)

    def seconds_each(self, language: str) -> float:
        return self.codes_each * self.analysis.seconds_each(language)

    def warm_up_seconds(self, language: str) -> float:
        return self.analysis.warm_up_seconds(language)


class TupleWorker:
    def __init__(self, analysis: Analysis, overlap: bool) -> None:
        self._worker = analysis.start(overlap=overlap)
        self._supervisor = Supervisor(analysis.cpu_seconds)
        self._reader = function_reader(self._supervisor)

    def run(self, language: str, shard: pa.Table) -> pa.Table:
        """`shard` has the columns `key`, `declaration` and `codes`, the reference first."""
        tuples = shard.to_pylist()
        codes = {code_key(language, code): code for row in tuples for code in row["codes"]}
        found = self._worker.run(language, pa.table({"key": [*codes], "code": [*codes.values()]}))
        facts = {row["key"]: row for row in found.to_pylist()}
        for row in tuples:
            reply = self._reader.ask({"language": language, "reference": row["declaration"]})
            row["facts"] = [facts[code_key(language, code)] for code in row["codes"]]
            if isinstance(reply, AnalysisError):
                row["failure"] = str(reply)
            else:
                row["signature"] = reply or None
                row["failure"] = next(filter(None, (f["failure"] for f in row["facts"])), None)
        return pa.Table.from_pylist(tuples, _TUPLE_FACTS)

    def close(self) -> None:
        self._worker.close()
        self._supervisor.close()
