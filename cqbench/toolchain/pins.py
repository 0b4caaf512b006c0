"""Every version that a finding can depend on."""

from collections.abc import Iterable

from cqbench.analyzers.protocols import Protocol
from cqbench.toolchain.environment import Environment

PMD_VERSION = "7.12.0"
PYTHONS = {"3.10": "python=3.10.22", "3.12": "python=3.12.15"}
_STRUCTURE = (
    "lizard==1.17.25",
    "pathspec==0.12.1",
    "pygments==2.18.0",
    "tree-sitter==0.25.2",
    "tree-sitter-c==0.24.2",
    "tree-sitter-java==0.23.5",
)
# All that a Python sample can import besides the standard library.
_PYLINT = (
    "pylint==3.3.6",
    "astroid==3.3.11",
    "dill==0.4.1",
    "isort==6.1.0",
    "mccabe==0.7.0",
    "platformdirs==4.12.4",
    "tomlkit==0.15.3",
    "requests==2.34.2",
    "certifi==2026.10.19.post1",
    "charset-normalizer==3.5.3",
    "idna==3.22",
    "urllib3==2.8.1",
)
_PYLINT_ON_310 = ("tomli==2.5.0", "typing-extensions==4.16.0")


def python_environment(protocol: Protocol) -> Environment:
    pylint = _PYLINT + (_PYLINT_ON_310 if protocol.python == "3.10" else ())
    return Environment(
        f"python{protocol.python}",
        (PYTHONS[protocol.python], "pip"),
        {"structure": _STRUCTURE, "pylint": pylint},
    )


def pmd_environment(version: str = PMD_VERSION) -> Environment:
    return Environment(
        "pmd",
        (f"pmd={version}", "openjdk=21.0.10", PYTHONS["3.12"], "pip"),
        {"jpype": ("jpype1==1.6.0", "packaging==25.0")},
    )


CLANG = Environment(
    "clang",
    (
        "clang-tools=18.1.8",
        "clang-18=18.1.8",
        "sysroot_linux-64=2.34",
        "kernel-headers_linux-64=5.14.0",
    ),
)
# Only the engine in the wheel is used, so none of the command's dependencies is installed.
SEMGREP = Environment("semgrep", (PYTHONS["3.12"], "pip"), {"semgrep": ("semgrep==1.120.0",)})


def analyzer_environments(languages: Iterable[str], pmd_version: str) -> list[Environment]:
    """What a full analysis of these languages needs besides the protocol's Python."""
    own = {"java": pmd_environment(pmd_version), "c": CLANG}
    return [SEMGREP, *(own[language] for language in sorted(languages) if language in own)]
