"""Prints the state of each library and tool, and tests those that are there, for `doctor`."""

import platform
import re
from importlib import metadata

from cqbench import __version__
from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.core.paths import home
from cqbench.core.terminal import printable
from cqbench.doctor.environments import every_environment
from cqbench.doctor.faulty_samples import works
from cqbench.doctor.sandbox import trouble_by_node, trouble_here
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.tables import print_table
from cqbench.scoring.benchmark import OFFICIAL, fetched_release
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import UNSUPPORTED, ensure_all, is_installed, is_supported
from cqbench.toolchain.suite_pins import SANDBOX

_LIBRARIES = ("duckdb", "pyarrow", "ray", "py-rattler", "regex")
_MAIN_PACKAGES = ("pandas=", "scikit-learn=")


def examine(*, install: bool, suites: bool) -> bool:
    """Print the findings. True unless something is broken or cannot be set up by itself."""
    print(f"cqbench {__version__} on Python {platform.python_version()}; its home is {home()}\n")
    libraries = {name: _library_version(name) for name in _LIBRARIES}
    rows = [
        [name, version or "", "ok" if version else "missing"] for name, version in libraries.items()
    ]
    environments = every_environment(suites=suites)
    can_score = is_supported() and all(libraries.values())
    if install and can_score:
        ensure_all(environments)
    for environment in environments:
        state = "ok" if is_installed(environment) else "not installed"
        rows.append([environment.name, _shown_versions(environment), state])
    rows.append(
        [OFFICIAL, "the official benchmark", "ok" if fetched_release().exists() else "not fetched"]
    )
    print_table(["part", "version", "state"], rows)

    if not can_score:
        print(
            f"\n{UNSUPPORTED}"
            if not is_supported()
            else "\nTo score, install the extra: pip install '.[analysis]'"
        )
        return False
    if not all(map(is_installed, environments)):
        print(
            "\nTools install themselves on first use. To get them all now: cqbench doctor --install"
        )
    print()
    results = [
        works(protocol, language)
        for protocol in PROTOCOLS.values()
        for language in LANGUAGES.values()
    ]
    # Static scoring needs no sandbox, so this test does not count towards the result.
    if suites or is_installed(SANDBOX):
        _tell_of_sandbox("for `cqbench suites`", trouble_here())
    else:
        print("To test the sandbox of `cqbench suites` too, add --suites.")
    return all(results)


def examine_cluster(address: str) -> bool:
    """True if the sandbox works on every node that can get work."""
    found = trouble_by_node(address)
    for node, trouble in found.items():
        _tell_of_sandbox(f"on {node}", trouble)
    if not found:
        print("The cluster has no node with CPUs now. Start a worker, and ask again.")
    return bool(found) and not any(found.values())


def _tell_of_sandbox(where: str, trouble: str | None) -> None:
    print(printable(f"Test of the sandbox {where}: {f'FAILED: {trouble}' if trouble else 'ok'}"))


def _library_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _shown_versions(environment: Environment) -> str:
    """Its first two conda pins and its main PyPI packages, by default each group's first."""
    shown = list(environment.conda[:2])
    for pins in environment.pypi.values():
        shown += [pin for pin in pins if pin.startswith(_MAIN_PACKAGES)] or pins[:1]
    return ", ".join(re.sub("=+", " ", pin) for pin in shown if "=" in pin)
