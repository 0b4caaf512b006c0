"""Runs the languages' readers in a protocol's Python, for the worker and for `build`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pkgutil import resolve_name

from cqbench.analyzers.analyzer import Analyzer, Facts, Outcome, Sample, Setup
from cqbench.analyzers.protocols import Protocol
from cqbench.core.forks import lazy
from cqbench.languages.registry import LANGUAGES
from cqbench.runtime.supervisor import AnalysisError, Server, Supervisor
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure
from cqbench.toolchain.pins import PYTHONS

MAX_CODE_BYTES = 1_000_000
_SHARED_PINS = ("lizard==1.17.25", "pathspec==0.12.1", "pygments==2.18.0", "tree-sitter==0.25.2")


def python_environment(protocol: Protocol) -> Environment:
    """The protocol's Python, with the packages that each language asks for."""
    groups: dict[str, tuple[str, ...]] = defaultdict(tuple, structure=_SHARED_PINS)
    for name in sorted(LANGUAGES):
        for group, pins in LANGUAGES[name].packages(protocol).items():
            groups[group] += pins
    return Environment(f"python{protocol.python}", (PYTHONS[protocol.python], "pip"), dict(groups))


def reader_server(
    supervisor: Supervisor, protocol: Protocol, script: str, **settings: object
) -> Server:
    """A script of `languages/scripts`, with every language's reader loaded."""
    environment = ensure(python_environment(protocol))
    files = {name: language.file_name for name, language in LANGUAGES.items()}
    settings |= {"protocol": asdict(protocol), "files": files}
    return Server(supervisor, environment, "structure", f"languages.scripts.{script}", settings)


class Structure:
    """Measures structure and complexity. One process serves every language."""

    def __init__(
        self, supervisor: Supervisor, setups: Mapping[str, Setup], *, structural_only: bool
    ) -> None:
        self._supervisor = supervisor
        self._protocol = next(iter(setups.values())).protocol
        self._structural_only = structural_only
        self._preprocessors: dict[str, Analyzer] = {
            name: resolve_name(preprocessor)(supervisor, setup)
            for name, setup in setups.items()
            if (preprocessor := LANGUAGES[name].preprocessor)
        }

    def measure(self, language: str, codes: Sequence[str]) -> list[Outcome]:
        outcomes = {n: outcome for n, code in enumerate(codes) if (outcome := _unmeasurable(code))}
        requests = {
            n: {"language": language, "code": code}
            for n, code in enumerate(codes)
            if n not in outcomes
        }
        replies = self._server.ask_each(requests.values()) if requests else []
        for (n, request), reply in zip(requests.items(), replies, strict=True):
            outcomes[n] = self._preprocessed(request, reply)
        return [outcomes[n] for n in range(len(codes))]

    def _preprocessed(self, request: Facts, reply: Outcome) -> Outcome:
        """The reply, or that to a second request if the reader asked for the preprocessor."""
        if isinstance(reply, AnalysisError) or "preprocess" not in reply:
            return reply
        [seen] = self._preprocessors[request["language"]].analyze([Sample(reply["preprocess"])])
        if isinstance(seen, AnalysisError):
            return seen
        if len(seen["preprocessed"]) > MAX_CODE_BYTES:
            return AnalysisError(f"its macros expand to more than {MAX_CODE_BYTES:,} bytes")
        return self._server.ask(request | seen)

    @lazy
    def _server(self) -> Server:
        return reader_server(
            self._supervisor, self._protocol, "structure", structural_only=self._structural_only
        )


def _unmeasurable(code: str) -> Outcome | None:
    return refusal_of(code) if code.strip() else {"complexity_status": "empty_code"}


def refusal_of(code: str) -> AnalysisError | None:
    """Why no reader is given this code, if it is too long."""
    if len(code.encode()) > MAX_CODE_BYTES:
        return AnalysisError(f"the code is longer than {MAX_CODE_BYTES:,} bytes")
    return None
