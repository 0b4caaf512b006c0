"""Which samples a Semgrep rule applies to. The router and the rulebook's checks both ask."""

from fnmatch import fnmatchcase
from typing import Any

from cqbench.analyzers.protocols import EXTENSIONS

# What `semgrep-core -help` lists for `-lang`.
SEMGREP_LANGUAGES = frozenset(
    """apex bash c c# c++ cairo circom clojure cpp csharp dart docker dockerfile elixir ex generic
    go golang hack hcl html java javascript js json jsonnet julia kotlin kt lisp lua move_on_aptos
    move_on_sui none ocaml php promql proto proto3 protobuf py python python2 python3 ql r regex
    ruby rust scala scheme sh sol solidity swift terraform tf ts typescript vue xml yaml""".split()  # noqa: SIM905
)
_ENGINES = {"py": "python", "python3": "python", "python2": "python", "none": "regex"}


def engine_for(rule: dict[str, Any], language: str) -> str | None:
    """The Semgrep analyzer that runs this rule on a sample of this language, if any does."""
    named = {_ENGINES.get(name.lower(), name.lower()) for name in rule["languages"]}
    if "generic" in named and rule.get("options", {}).get("generic_engine") == "aliengrep":
        return "aliengrep"
    return next((engine for engine in (language, "generic", "regex") if engine in named), None)


def applies(rule: dict[str, Any], language: str) -> bool:
    """Whether both the rule's `languages` and its `paths` take in a sample of this language."""

    def listed(globs: list[str]) -> bool:
        name = f"submission.{EXTENSIONS[language]}"
        return any(fnmatchcase(name, glob.removeprefix("**/")) for glob in globs)

    paths = rule.get("paths", {})
    covered = listed(paths.get("include") or ["*"]) and not listed(paths.get("exclude", []))
    return covered and engine_for(rule, language) is not None
