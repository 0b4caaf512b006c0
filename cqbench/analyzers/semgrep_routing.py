"""Tells `Semgrep` which rules a file needs, which the engine would spend most of its time on."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import regex

from cqbench.analyzers import prefilters
from cqbench.analyzers.prefilters import Condition
from cqbench.analyzers.semgrep_scope import Scope
from cqbench.core.digests import digest, source_digest
from cqbench.core.errors import InputError, ToolError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.core.paths import home
from cqbench.core.scratch import subfolder
from cqbench.runtime.supervisor import Supervisor

Test = Callable[[str], bool]

_NOT_FOR_MATCHING = {"paths", "fix", "fix-regex"}
_PADDING = re.compile(r"^(\(\?i\)|\(\?i:)?\^?\.(?:\*|\{0,\d+\})(?![?+])")
_REGEX_SECONDS = 0.05
_REMEMBERED_WORDS = 50_000
_TEXTS_AT_ONCE = 16  # one for each worker that is a thread of this process
_lowered = lru_cache(_TEXTS_AT_ONCE)(str.lower)


class Router:
    def __init__(self, table: list[dict[str, Any]], scope: Scope) -> None:
        self.rules: list[dict[str, Any]] = [entry["rule"] for entry in table]
        self._parses = [scope.engine_for(rule) == scope.language for rule in self.rules]
        self._semgreps = [_compile(entry["semgreps"]) for entry in table]
        self._needed = [_compile(entry["needed"]) for entry in table]
        # Most rules need one of a few words, so a file's words say which rules are worth testing.
        self._unanchored = [number for number, entry in enumerate(table) if not entry["anchors"]]
        self._anchored: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(table):
            for anchor in entry["anchors"]:
                self._anchored[anchor].append(number)
        self._hinted_by = lru_cache(_REMEMBERED_WORDS)(self._rules_anchored_in)

    @staticmethod
    def load(supervisor: Supervisor, core: Path, rules: str, scope: Scope) -> "Router":
        """The table takes seconds to derive, so it is kept for each rule set and language."""
        name = digest(rules, scope, core.parts[-6], source_digest("analyzers"))
        file = Location.of(home() / "routes" / f"{name[:32]}.json")
        with suppress(InputError, OSError, ValueError):
            return Router(json.loads(file.read_bytes()), scope)
        table = json.dumps(_table(supervisor, core, json.loads(rules), scope))
        with suppress(OSError):  # with a read-only home, the table is derived again each time
            file.write_bytes(table.encode())
        return Router(json.loads(table), scope)

    def route(self, text: str) -> list[int]:
        """The numbers of the rules to run on this text."""
        hinted = set(self._unanchored).union(*map(self._hinted_by, _words(text)))
        route = [number for number in sorted(hinted) if self._needed[number](text)]
        if not any(self._parses[number] for number in route):
            # Whether Semgrep reports a parse error depends on whether it has cause to parse.
            route += [n for n, test in enumerate(self._semgreps) if self._parses[n] and test(text)]
        return route

    def needs_parsing(self, text: str, route: list[int]) -> bool:
        """Whether a rule that reads the syntax tree may match, so that a skipped part matters."""
        return any(self._parses[number] and self._needed[number](text) for number in route)

    def _rules_anchored_in(self, word: str) -> tuple[int, ...]:
        return tuple(
            n for anchor in self._anchored if anchor in word for n in self._anchored[anchor]
        )


def _table(
    supervisor: Supervisor, core: Path, rules: list[dict[str, Any]], scope: Scope
) -> list[dict[str, Any]]:
    chosen: list[dict[str, Any]] = [
        {key: value for key, value in rule.items() if key not in _NOT_FOR_MATCHING}
        | {"metadata": {}}
        for rule in rules
        if scope.applies(rule)
    ]
    parsing = [rule for rule in chosen if scope.engine_for(rule) == scope.language]
    patterns = sorted({pattern for rule in parsing for pattern in prefilters.patterns_of(rule)})
    shared = {"languages": [scope.language], "message": "", "severity": "INFO"}
    probes = [{"id": f"probe-{n}", "pattern": text, **shared} for n, text in enumerate(patterns)]
    of_rule = _ask_semgrep(supervisor, core, chosen)
    of_probe = _ask_semgrep(supervisor, core, probes)
    of_pattern = {probe["pattern"]: of_probe[probe["id"]] for probe in probes}

    def entry(rule: dict[str, Any]) -> dict[str, Any]:
        ours = prefilters.of_rule(rule, of_pattern.__getitem__) if rule in parsing else True
        semgreps = of_rule[rule["id"]]
        needed = prefilters.combine("and", [ours, semgreps])
        anchors = sorted(prefilters.anchors(needed) or ())
        return {"rule": rule, "semgreps": semgreps, "needed": needed, "anchors": anchors}

    return [entry(rule) for rule in chosen]


def _ask_semgrep(
    supervisor: Supervisor, core: Path, rules: list[dict[str, Any]]
) -> dict[Any, Condition]:
    if not rules:
        return {}
    with subfolder(supervisor.folder) as folder:
        file, targets = folder / "rules.json", folder / "targets.json"
        file.write_text(json.dumps({"rules": rules}, ensure_ascii=False), "utf-8")
        done = supervisor.run([core, "-prefilter_of_rules", file])
        rows = json.loads(done.stdout) if done.stdout.startswith("[") else []
        if len(rows) == len(rules):  # it leaves out a rule that is for another version of Semgrep
            return {row["rule_id"]: prefilters.from_semgrep(row["filter"]) for row in rows}
        # Only a scan says which rule is wrong, so run one with no files.
        targets.write_text('["Targets", []]')
        scan = supervisor.run([core, "-json_nodots", "-rules", file, "-targets", targets])
    faults = Faults()
    for error in json.loads(scan.stdout or '{"errors": []}')["errors"]:
        place = f"Semgrep rule {error.get('rule_id', '')}"
        fault = " ".join(error["message"].split())[:300]
        faults.add(place, fault, "Mend it in the rules file, or take it out.")
    faults.check()
    raise ToolError(f"Semgrep could not load the rules: {done.stderr[-300:]}")


def _compile(condition: Condition) -> Test:
    match condition:
        case str(word):
            return lambda text: word in text
        case ["name", word]:
            return lambda text: word in _words(text)
        case ["folded", word]:
            return lambda text: not text.isascii() or word in _lowered(text)
        case ["regex", expression]:
            return _searcher(expression)
        case [operator, operands]:
            words = [operand for operand in operands if isinstance(operand, str)]
            tests = [_compile(operand) for operand in operands if not isinstance(operand, str)]
            decisive = operator == "or"

            def holds(text: str) -> bool:
                for word in words:
                    if (word in text) is decisive:
                        return decisive
                for test in tests:
                    if test(text) is decisive:
                        return decisive
                return not decisive

            return holds
    return lambda _: True


@lru_cache(_TEXTS_AT_ONCE)
def _words(text: str) -> set[str]:
    return set(prefilters.WORD.findall(text))


@cache
def _searcher(expression: str) -> Test:
    """Whether PCRE may find the expression. True when in doubt, as Semgrep then decides."""
    try:
        # A leading `.*` changes nothing about a search but its cost.
        compiled = regex.compile(_PADDING.sub(r"\1", expression), regex.ASCII | regex.MULTILINE)
    except regex.error:
        return lambda _: True

    def search(text: str) -> bool:
        try:
            return not text.isascii() or bool(compiled.search(text, timeout=_REGEX_SECONDS))
        except TimeoutError:
            return True

    return search
