"""Checks the installation by scoring a faulty sample with each tool that is there."""

import platform
from importlib import metadata

from cqbench import __version__
from cqbench.analyzers.protocols import CORRECTED, LANGUAGES, PROTOCOLS
from cqbench.core.errors import CqbenchError
from cqbench.core.paths import home
from cqbench.core.terminal import printable
from cqbench.doctor.sandbox import trouble_by_node, trouble_here
from cqbench.reporting.tables import print_table
from cqbench.scoring.benchmark import OFFICIAL, fetched_release
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.method import Method
from cqbench.toolchain.install import UNSUPPORTED, ensure_all, is_installed, is_supported
from cqbench.toolchain.pins import PMD_VERSION, analyzer_environments, python_environment
from cqbench.toolchain.suite_pins import SANDBOX, SUITE_ENVIRONMENTS

_LIBRARIES = ("duckdb", "pyarrow", "ray", "py-rattler", "regex")
_SHOWN = (
    "python",
    "pylint",
    "lizard",
    "pmd",
    "openjdk",
    "clang-tools",
    "sysroot_linux-64",
    "semgrep",
    "bubblewrap",
    "pandas",
    "scikit-learn",
    "tensorflow-cpu",
    "pytorch",
)
# Each has a defect and a vulnerability by the starter's rules.
_FAULTY = {
    "python": "import os\ndef f(name, seen=[]):\n    os.system('ls ' + name)\n    return seen\n",
    "java": "void f(String name) throws Exception {\n    int spare = 1;\n"
    '    Runtime.getRuntime().exec("ls " + name);\n}\n',
    "c": "#include <stdlib.h>\n#include <string.h>\n"
    "int f(char *to, char *from) {\n    strcpy(to, from);\n    return atoi(to);\n}\n",
}


def examine(*, install: bool, suites: bool) -> bool:
    """Print the findings. True unless something is broken or cannot be set up by itself."""
    print(f"cqbench {__version__} on Python {platform.python_version()}; its home is {home()}\n")
    libraries = {name: _library_version(name) for name in _LIBRARIES}
    rows = [
        [name, version or "", "ok" if version else "missing"] for name, version in libraries.items()
    ]
    environments = [
        *map(python_environment, PROTOCOLS.values()),
        *analyzer_environments(LANGUAGES, PMD_VERSION),
        *(SUITE_ENVIRONMENTS if suites else []),
    ]
    can_score = is_supported() and all(libraries.values())
    if install and can_score:
        ensure_all(environments)
    for environment in environments:
        is_python = environment.name.startswith("python")
        versions = [
            f"{n} {v}"
            for n, v in environment.versions.items()
            if n in _SHOWN and (is_python or n != "python")
        ]
        rows.append(
            [
                environment.name,
                ", ".join(versions),
                "ok" if is_installed(environment) else "not installed",
            ]
        )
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
    results = [_works(protocol, language) for protocol in PROTOCOLS for language in LANGUAGES]
    if suites or is_installed(
        SANDBOX
    ):  # static scoring does without it, so it decides nothing here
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


def _works(protocol: str, language: str) -> bool:
    needed = [
        python_environment(PROTOCOLS[protocol]),
        *analyzer_environments([language], PMD_VERSION),
    ]
    # Only Python's analyzer differs between the protocols.
    if not all(map(is_installed, needed)) or (protocol != CORRECTED.name and language != "python"):
        return True
    try:
        with Evaluator("starter", Method(protocol)) as evaluator:
            task_id = next(task for task in evaluator.task_ids if task.startswith(f"{language}:"))
            verdict = evaluator.score(task_id, _FAULTY[language])
        trouble = (
            None
            if verdict.defects_total and verdict.vulns_total
            else verdict.failure or "a planted fault was missed"
        )
    except (CqbenchError, OSError) as error:
        trouble = str(error)
    remedy = f"\n  To install afresh, delete {', '.join(str(each.prefix) for each in needed)}"
    print(
        f"Test of {language} under {protocol}: "
        + (f"FAILED: {trouble}{remedy}" if trouble else "ok")
    )
    return trouble is None
