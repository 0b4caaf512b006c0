"""The filters that an address can hold, and the SQL step `chosen` that they make.

Some filters choose the samples that a page is about. The others say which of those match, so that
a list can show both a rate over the first and how many are among the second.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cqbench.browsing.address import Address
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.scoring.odc import ODC_TYPES
from cqbench.scoring.report.contents import RATE_LABELS

KEPT = "column."  # how the name of a filter on a kept column begins


class Rate(NamedTuple):
    gate: str  # the column of `gates` that it is the mean of
    label: str


_OTHER_LABELS = {
    "high_severity_free_rate": "Free of high severity",
    "clean_nonstub_at_1": "Clean nonstub",
    "nonstub_rate": "Nonstub",
    "target_present_rate": "Target present",
    "parseable_rate": "Parseable",
    "submitted_rate": "Submitted",
    "compiles_rate": "Compilable",
}
RATES = {
    rate: Rate(rate.removesuffix("_rate").removesuffix("_at_1"), label)
    for rate, label in (RATE_LABELS | _OTHER_LABELS).items()
}


class Option(NamedTuple):
    label: str
    condition: str


@dataclass(frozen=True)
class Filter:
    label: str
    condition: str = ""  # SQL that reads the parameter with the filter's name
    options: Mapping[str, Option] = field(default_factory=dict)  # or else one of these
    matches: bool = False


@dataclass(frozen=True)
class Filters:
    step: str  # the rows that they filter
    by_name: Mapping[str, Filter]
    prefix: str = ""  # of their names in choices.sql
    has_kept: bool = False

    def chosen(self, address: Address) -> tuple[str, dict[str, object]]:
        """The query of the step `chosen`, and the parameters of the kept columns in it."""
        scope, matching, parameters = list[str](), list[str](), dict[str, object]()
        for name, each in self.by_name.items():
            if not (value := address.get(name)):
                continue
            if each.options and value not in each.options:
                raise InputError(f"`{name}` is {quoted(value)}. Give {', '.join(each.options)}.")
            condition = each.options[value].condition if each.options else each.condition
            (matching if each.matches else scope).append(condition)
        for number, (name, value) in enumerate(self._kept(address).items()):
            scope.append(f"kept[$column{number}] = $value{number}")
            parameters |= {f"column{number}": name.removeprefix(KEPT), f"value{number}": value}
        query = f"SELECT *, {' AND '.join(matching) or 'true'} AS matches FROM {self.step}"
        return query + (f" WHERE {' AND '.join(scope)}" if scope else ""), parameters

    def given(self, address: Address, *, matches: bool = True) -> dict[str, str]:
        """Those in the address; without `matches`, only those that choose."""
        names = [name for name, each in self.by_name.items() if matches or not each.matches]
        values = {name: value for name in names if (value := address.get(name))}
        return values | self._kept(address)

    def is_matching(self, address: Address) -> bool:
        return self.given(address) != self.given(address, matches=False)

    def _kept(self, address: Address) -> dict[str, str]:
        pairs = address.pairs if self.has_kept else ()
        return {name: value for name, value in pairs if name.startswith(KEPT) and value}


_GATES = {
    name: option
    for gate, label in RATES.values()
    for name, option in (
        (gate, Option(label.lower(), gate)),
        (f"not {gate}", Option(f"not {label.lower()}", f"NOT {gate}")),
    )
} | {
    "tested": Option("run against tests", "passed IS NOT NULL"),
    "compiled": Option("given to a compiler", "compiles IS NOT NULL"),
}
_ODC = {odc.name: Option(odc.heading, f"def_{odc.name} > 0") for odc in ODC_TYPES}
_SUITE_OUTCOMES = {
    "suite": Option("suites", "kind = 'suite'"),
    "parsed": Option("parsed suites", "tests > 0"),
    "not parsed": Option("suites that did not parse", "outcome = 'not parsed'"),
    "faithful": Option("faithful suites", "outcome = 'faithful'"),
    "unfaithful": Option("unfaithful suites", "outcome = 'unfaithful'"),
    "solution": Option("solutions", "kind = 'solution'"),
    "correct": Option("correct solutions", "outcome = 'correct'"),
    "wrong": Option("wrong solutions", "outcome = 'wrong'"),
}

SAMPLES = Filters(
    "answers",
    {
        "model": Filter("Model", "model = $model"),
        "task": Filter("Task", "task_id = $task"),
        "language": Filter("Language", "language = $language"),
        "stratum": Filter("Stratum", "stratum = $stratum"),
        "outcome": Filter("Outcome", "outcome = $outcome", matches=True),
        "status": Filter("Status", "status = $status", matches=True),
        "gate": Filter("Gate", options=_GATES, matches=True),
        "odc": Filter("ODC type", options=_ODC, matches=True),
        "cwe": Filter("CWE", "list_contains(cwes, $cwe)", matches=True),
        "test_outcome": Filter("Tests", "test_outcome = $test_outcome", matches=True),
        "rule": Filter("Rule", "list_contains(rules, $rule)", matches=True),
    },
    has_kept=True,
)
PAIR = Filters(
    "answers",
    {
        "after": Filter("After", "model IN ($before, $after)"),
        "language": SAMPLES.by_name["language"],
        "gate": SAMPLES.by_name["gate"],
        "rule": Filter("Rule", "NOT list_contains(rules, $rule)", matches=True),
    },
)
SUITES = Filters(
    "suite_samples",
    {
        "model": Filter("Model", "model = $model"),
        "problem": Filter("Problem", "instance_id = try_cast($problem AS INT)"),
        "sample": Filter("Sample", "sample = try_cast($sample AS INT)"),
        "library": Filter("Library", "library = $library"),
        "perturbation": Filter("Perturbation", "perturbation_type = $perturbation"),
        "outcome": Filter("Outcome", options=_SUITE_OUTCOMES, matches=True),
        "error": Filter("Error", "list_contains(error_kinds, $error)", matches=True),
    },
    prefix="suites.",
)
