"""The job by which workers record the tokens of each piece of code, for `text_measures`.

It is apart from scoring's job, so that only a study pays for it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from cqbench.analyzers.protocols import Protocol
from cqbench.engine.jobs import Job
from cqbench.languages.structure import python_environment, reader_server, refusal_of
from cqbench.runtime.supervisor import AnalysisError, Supervisor
from cqbench.scoring.facts import TEXTS
from cqbench.toolchain.environment import Environment

# A list is null where it would be empty.
TOKENS = pa.schema(
    {
        "key": pa.string(),
        "roles": TEXTS,  # for naturalness; null too if the code does not parse
        "lexemes": TEXTS,  # Pygments' tokens, for similarity
        "sample_nloc": pa.int32(),  # the lines that have a lexeme
        "failure": pa.string(),
    }
)
_SECONDS_EACH = 0.0015


@dataclass(frozen=True)
class TokenJob(Job):
    protocol: Protocol
    sources = ("languages", "runtime", "study/token_job.py")
    workers_without_ray = 4  # a worker's thread mostly waits for its child process

    def start(self, *, overlap: bool = False) -> "TokenWorker":
        return TokenWorker(self.protocol)

    def environments(self, languages: Iterable[str]) -> list[Environment]:
        return [python_environment(self.protocol)]

    def seconds_each(self, language: str) -> float:
        return _SECONDS_EACH

    def warm_up_seconds(self, language: str) -> float:
        return 0


class TokenWorker:
    def __init__(self, protocol: Protocol) -> None:
        self._supervisor = Supervisor()
        self._server = reader_server(self._supervisor, protocol, "tokens")

    def run(self, language: str, shard: pa.Table) -> pa.Table:
        """`shard` has the columns `key` and `code`."""
        rows = shard.to_pylist()
        fitting = []
        for row in rows:
            if refusal := refusal_of(row["code"]):
                row["failure"] = str(refusal)
            else:
                fitting.append(row)
        requests = ({"language": language, "code": row["code"]} for row in fitting)
        for row, reply in zip(fitting, self._server.ask_each(requests), strict=True):
            row |= {"failure": str(reply)} if isinstance(reply, AnalysisError) else reply
        return pa.Table.from_pylist(rows, TOKENS)

    def close(self) -> None:
        self._supervisor.close()
