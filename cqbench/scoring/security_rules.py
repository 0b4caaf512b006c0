"""Reads a Semgrep rule file for the rulebook, and refuses a rule that could never be counted."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from cqbench.analyzers.semgrep_scope import SEMGREP_LANGUAGES
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS

Rule = dict[str, Any]

# The categories of Semgrep's registry whose rules need no CWE.
_NOT_SECURITY = (
    "best-practice",
    "caching",
    "compatibility",
    "correctness",
    "maintainability",
    "performance",
    "portability",
    "style",
)
_NAMES_A_CWE = re.compile(r"\s*(CWE\D{0,3}\d|\d+\s*(:|$))", re.IGNORECASE)
_KIND_OF_FILE = re.compile(r"[.*]\w[^/]*$")  # as in `*.html`, but not `src/**`


class _Metadata(TypedDict):
    cwe: NotRequired[str | int | list[str | int] | None]


class _Paths(TypedDict):
    include: NotRequired[list[str]]
    exclude: NotRequired[list[str]]


class _Rule(TypedDict):
    id: str
    message: str
    languages: list[str]
    severity: Literal["INFO", "WARNING", "ERROR", "LOW", "MEDIUM", "HIGH", "CRITICAL"]
    metadata: NotRequired[_Metadata | None]
    paths: NotRequired[_Paths]
    options: NotRequired[dict[str, Any]]


def read_rules(file: Location, faults: Faults) -> list[Rule]:
    import yaml

    try:
        content = file.read_bytes()
        document = json.loads(content) if file.name.endswith(".json") else yaml.safe_load(content)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{file} is not a Semgrep rule file in JSON or YAML: {error}") from None
    rules = document.get("rules") if isinstance(document, dict) else None
    if not isinstance(rules, list) or not rules:
        raise InputError(f"{file} has no rules. A Semgrep rule file has a list under `rules`.")
    shape, seen = TypeAdapter(_Rule), set()
    for number, rule in enumerate(rules, 1):
        place = Place(file.shown, number, "rule")
        if faults.validate(
            shape, rule, place, "A rule needs `id`, `message`, `languages` and `severity`."
        ):
            if rule["id"] in seen:
                faults.add(place, f"{quoted(rule['id'])} is repeated", "Give each rule its own id.")
            seen.add(rule["id"])
            for fault, remedy in _faults_of(rule):
                faults.add(place, f"{quoted(rule['id'])} {fault}", remedy)
    return rules


def cwe_entries(rule: Rule) -> list[str]:
    cwe = (rule.get("metadata") or {}).get("cwe") or []
    return list(map(str, cwe if isinstance(cwe, list) else [cwe]))


def url_of(rule: Rule) -> str | None:
    """The page about a rule, where Semgrep's registry keeps it."""
    source = rule["metadata"].get("source")
    return source if isinstance(source, str) and re.fullmatch(r"https?://\S+", source) else None


def _faults_of(rule: Rule) -> Iterator[tuple[str, str]]:
    names = rule["languages"]
    if not names or not SEMGREP_LANGUAGES.issuperset(map(str.lower, names)):
        yield (
            f"has the languages {quoted(names)}",
            f"Use Semgrep's names, such as {NAMES_IN_WORDS}.",
        )
    if not any(language.scope.applies(rule) for language in LANGUAGES.values()):
        if _is_meant_for_samples(rule):
            files = " or ".join(language.file_name for language in LANGUAGES.values())
            yield (
                f"is kept from every sample by its `paths`, {quoted(rule['paths'])}",
                f"A sample is {files}, in no folder. Take `paths` out.",
            )
        return
    entries = cwe_entries(rule)
    category = str((rule.get("metadata") or {}).get("category") or "security")
    if not entries and category.lower() not in _NOT_SECURITY:
        yield (
            "has no `metadata.cwe`, so its findings would not count",
            "Give it one, such as CWE-78. If it finds no vulnerability, set `metadata.category` to "
            f"one of {', '.join(_NOT_SECURITY)}.",
        )
    for entry in entries:
        if not _NAMES_A_CWE.match(entry):
            yield f"has the CWE {quoted(entry)}", "Start each CWE with its number, as in CWE-78."
    if "r2c-internal-project-depends-on" in rule:
        yield "needs a project's lockfile", "A sample has none. Take that condition out."


def _is_meant_for_samples(rule: Rule) -> bool:
    """False for a rule pack's rules for other languages, and its generic ones for other files."""
    engines = {language.scope.engine_for(rule) for language in LANGUAGES.values()} - {None}
    globs = rule.get("paths", {}).get("include", [])
    extensions = "|".join(language.extension for language in LANGUAGES.values())
    ours = re.compile(rf"[.{{,]({extensions})($|[,}}])")
    elsewhere = any(map(_KIND_OF_FILE.search, globs)) and not any(map(ours.search, globs))
    return bool(engines) and not (elsewhere and engines.isdisjoint(LANGUAGES))
