"""Says which samples a Semgrep rule applies to, for the router and the rulebook's checks."""

from fnmatch import fnmatchcase
from typing import Any, NamedTuple

# What `semgrep-core -help` lists for `-lang`.
SEMGREP_LANGUAGES = frozenset(
    """apex bash c c# c++ cairo circom clojure cpp csharp dart docker dockerfile elixir ex generic
    go golang hack hcl html java javascript js json jsonnet julia kotlin kt lisp lua move_on_aptos
    move_on_sui none ocaml php promql proto proto3 protobuf py python python2 python3 ql r regex
    ruby rust scala scheme sh sol solidity swift terraform tf ts typescript vue xml yaml""".split()  # noqa: SIM905
)


class Scope(NamedTuple):
    """How Semgrep's rules can name the samples of one language."""

    language: str
    aliases: tuple[str, ...]
    file_name: str

    def engine_for(self, rule: dict[str, Any]) -> str | None:
        """The Semgrep analyzer that runs this rule on such a sample, if any does."""
        named = {name.lower() for name in rule["languages"]}
        if "generic" in named and rule.get("options", {}).get("generic_engine") == "aliengrep":
            return "aliengrep"
        if self.language in named or not named.isdisjoint(self.aliases):
            return self.language
        if "generic" in named:
            return "generic"
        return "regex" if named & {"regex", "none"} else None

    def applies(self, rule: dict[str, Any]) -> bool:
        """Whether both the rule's `languages` and its `paths` include such a sample."""

        def listed(globs: list[str]) -> bool:
            return any(fnmatchcase(self.file_name, glob.removeprefix("**/")) for glob in globs)

        paths = rule.get("paths", {})
        covered = listed(paths.get("include") or ["*"]) and not listed(paths.get("exclude", []))
        return covered and self.engine_for(rule) is not None
