"""Lists every pinned environment, for `cqbench doctor`, the lock file and the tests' set-up."""

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.analysis import Analysis
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.suite_pins import SUITE_ENVIRONMENTS


def every_environment(*, suites: bool) -> list[Environment]:
    """Those of scoring under either protocol, by name; with `suites`, then those of test suites."""
    scoring = {
        environment.name: environment
        for protocol in PROTOCOLS.values()
        for environment in Analysis(protocol).environments(LANGUAGES)
    }
    return [*(scoring[name] for name in sorted(scoring)), *(SUITE_ENVIRONMENTS if suites else ())]
