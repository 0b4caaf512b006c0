"""The viewer's pages: each takes a snapshot and an address, and says what its template shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from markupsafe import Markup

from cqbench.browsing import score_lists as scores
from cqbench.browsing import suite_lists as suites
from cqbench.browsing.address import Address
from cqbench.browsing.answers import read_answers, read_task
from cqbench.browsing.difference import read_difference
from cqbench.browsing.filters import KEPT, RATES, SAMPLES, SUITES, Filters
from cqbench.browsing.lists import Found, List, Paging
from cqbench.browsing.snapshot import Snapshot
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.reporting.curves import Point, curve
from cqbench.reporting.layout import Row
from cqbench.scoring.explanations import ODC_MEANINGS, cwe_name, cwe_url, rule_url
from cqbench.scoring.report.contents import PRINCIPAL_RATE, STRICTEST_GATE

_SIDE_BY_SIDE, _AT_FIRST = 4, 2  # answers on a task's page
_MOVED_ROWS = 10


class Field(NamedTuple):
    """A part of a page's form."""

    name: str
    label: str
    options: dict[str, str]  # their labels, by value; the value "" is no choice
    is_open: bool = False  # other values may be typed


@dataclass(frozen=True)
class Page:
    title: str
    tab: str  # the path of the tab that it is under
    lists: dict[str, Found] = field(default_factory=dict)
    fields: Sequence[Field] = ()
    carried: Sequence[str] = ()  # names in the address that its form keeps
    template: str = "page"
    context: Mapping[str, object] = field(default_factory=dict)


def _fields(snapshot: Snapshot, address: Address, filters: Filters, *names: str) -> list[Field]:
    """Those of these filters, or of all, that offer a choice or are in use."""
    fields = []
    for name in names or filters.by_name:
        each, given = filters.by_name[name], address.all(name)[:1]
        options = {value: value for value in snapshot.choices.get(filters.prefix + name, [])}
        options |= {value: option.label for value, option in each.options.items()}
        if given or len(options) > (0 if each.matches else 1):
            unlisted = {value: value for value in given if value not in options}
            fields.append(Field(name, each.label, {"": "any"} | options | unlisted))
    if filters.has_kept and not names:
        for name in dict.fromkeys([*snapshot.choices, *filters.given(address)]):
            if name.startswith(KEPT):
                options = {value: value for value in snapshot.choices.get(name, [])}
                fields.append(Field(name, name.removeprefix(KEPT), options, is_open=True))
    return fields


def _several(snapshot: Snapshot, address: Address, lists: Sequence[List]) -> dict[str, Found]:
    return {each.query: each.read(snapshot, address, f"{each.query}.") for each in lists}


def _listed(of: List, tab: str, *filters: str) -> Callable[[Snapshot, Address], Page]:
    """Its form has the named filters, or all."""

    def page(snapshot: Snapshot, address: Address) -> Page:
        # With no filter to match, that column would only repeat the number of samples.
        is_idle = not of.filters.is_matching(address) and of is not scores.RULES
        shown = of.without("matching") if is_idle else of
        fields = _fields(snapshot, address, of.filters, *filters)
        return Page(
            of.title,
            tab,
            {of.query: shown.read(snapshot, address)},
            fields,
            ["sort", "suite_model"],
        )

    return page


def _models(snapshot: Snapshot, address: Address) -> Page:
    if not snapshot.models and snapshot.has("problems"):
        return _suites(snapshot, address)
    is_whole = SAMPLES.given(address).keys() <= {"language"}
    page = _listed(scores.LEADERBOARD if is_whole else scores.MODELS, "/")(snapshot, address)
    return replace(page, title="Models")


def _model(snapshot: Snapshot, address: Address) -> Page:
    snapshot.require_model(model := address.get("model") or "")
    # The intervals are stored by language, so no other filter may change the rest of the page.
    ignored = SAMPLES.given(address).keys() - {"model", "language"}
    address = address.changed(**dict.fromkeys(ignored))
    rules = replace(scores.RULES.without("models"), size=10, search="")
    lists = [scores.MODEL_RATES, scores.OUTCOMES, scores.ODC_TYPES, scores.CWES, rules]
    context = {
        "model": snapshot.models[model],
        "filler": snapshot.fillers.get(model),
    }
    fields = _fields(snapshot, address, SAMPLES, "language")
    return Page(model, "/", _several(snapshot, address, lists), fields, ["model"], "model", context)


def _rule(snapshot: Snapshot, address: Address) -> Page:
    rule = address.get("rule") or ""
    if not (facts := snapshot.rule(rule)):
        raise InputError(f"No sample in the store breaks a rule {quoted(rule)}.")
    address = (
        address.changed(language=address.get("language") or facts[0]["language"])
        if len(facts) == 1
        else address
    )
    models = replace(
        scores.MODELS.without(*RATES, "tasks", "samples"),
        introduction="The samples of each that break it.",
        size=10,
        search="",
    )
    lists = _several(snapshot, address, [models, scores.SAMPLE_LIST])
    context = {
        "rule": facts[0],
        "url": rule_url(facts[0]),
        "meaning": ODC_MEANINGS.get(facts[0]["odc_type"]),
        "cwes": [(cwe, cwe_name(cwe), cwe_url(cwe)) for cwe in facts[0]["cwes"] or ()],
    }
    fields = [each for each in _fields(snapshot, address, SAMPLES) if each.name != "rule"]
    return Page(rule, "/rules", lists, fields, ["rule"], "rule", context)


def _task(snapshot: Snapshot, address: Address) -> Page:
    task, task_query = read_task(snapshot, task_id := address.get("task") or "")
    if not task:
        raise InputError(f"The store has no task {quoted(task_id)}.")
    by_model = {
        model: list(own) for model, own in groupby(task["outcomes"] or (), itemgetter("model"))
    }
    for model in address.all("model"):
        snapshot.require_model(model)
    chosen = list(dict.fromkeys(address.all("model"))) or list(by_model)[:_AT_FIRST]
    number = address.get("sample")
    wanted = [
        each
        for model in chosen
        for each in by_model.get(model, ())
        if number in (None, str(each["sample"]))
    ]
    wanted.sort(key=itemgetter("sample"))  # so that the models take turns
    paging = Paging(address, _SIDE_BY_SIDE)
    answers, query = read_answers(snapshot, task, wanted[paging.offset :][: paging.size])
    context: Row = {"task": task, "by_model": by_model, "chosen": chosen, "answers": answers}
    context |= {"paging": paging, "total": len(wanted), "queries": [task_query, query]}
    return Page(task_id, "/tasks", template="task", context=context)


def _diff(snapshot: Snapshot, address: Address) -> Page:
    models = {model: model for model in snapshot.models}
    options = {"": "choose a model"} | models
    fields = [Field("before", "Before", options), Field("after", "After", options)]
    fields += _fields(snapshot, address, SAMPLES, "language")
    before, after = address.get("before"), address.get("after")
    if not (before and after) or before == after:
        return Page("Compare two models", "/diff", {}, fields, (), "diff", {"difference": None})
    difference = read_difference(snapshot, address, _MOVED_ROWS)
    title, context = f"From {before} to {after}", {"difference": difference}
    return Page(title, "/diff", difference.lists, fields, (), "diff", context)


def _checkpoints(snapshot: Snapshot, address: Address) -> Page:
    rates = snapshot.rates_among(scores.LISTED_RATES)
    rate = address.get("rate") or (PRINCIPAL_RATE if PRINCIPAL_RATE in rates else STRICTEST_GATE)
    if rate not in scores.LISTED_RATES:
        raise InputError(f"`rate` is {quoted(rate)}. Give {', '.join(scores.LISTED_RATES)}.")
    listed = scores.checkpoints(rate)
    rows = [row for row in listed.all_rows(snapshot, address) if row[rate] is not None]
    curves = {
        series: _curve(list(own), rate, address)
        for series, own in groupby(rows, itemgetter("series"))
    }
    options = {each: RATES[each].label for each in dict.fromkeys([rate, *rates])}
    fields = [Field("rate", "Rate", options), *_fields(snapshot, address, SAMPLES, "language")]
    lists = {"checkpoints": listed.read(snapshot, address)}
    context = {"curves": curves, "label": RATES[rate].label}
    return Page("Checkpoints", "/checkpoints", lists, fields, ["sort"], "checkpoints", context)


def _curve(rows: list[Row], rate: str, address: Address) -> Markup:
    points = [
        Point(
            row["step"],
            row[rate],
            row[f"{rate}_lo"],
            row[f"{rate}_hi"],
            row["model"],
            link=str(Address.of("/model", model=row["model"], language=address.get("language"))),
        )
        for row in rows
    ]
    return curve(points, f"{RATES[rate].label}, by {rows[0]['unit']}", rows[0]["unit"])


def _suites(snapshot: Snapshot, address: Address) -> Page:
    lists = _several(snapshot, address, suites.SUMMARIES)
    lists = {name: found for name, found in lists.items() if found.total} or lists
    return Page(
        "Suites", "/suites", lists, _fields(snapshot, address, SUITES, "library", "perturbation")
    )


def _problem(snapshot: Snapshot, address: Address) -> Page:
    if not (problem := snapshot.problem(number := address.get("problem") or "")):
        raise InputError(f"The store has no problem {quoted(number)}.")
    fields = _fields(snapshot, address, SUITES, "model", "sample", "outcome", "error")
    picks = replace(suites.PICKS.without("instance_id"), search="")
    lists = {
        name: found for name, found in _several(snapshot, address, [picks]).items() if found.total
    }
    context = {
        "problem": problem,
        "samples": suites.PROBLEM.read(snapshot, address),
    }
    return Page(f"Problem {number}", "/problems", lists, fields, ["problem"], "problem", context)


PAGES: dict[str, Callable[[Snapshot, Address], Page]] = {
    "/": _models,
    "/model": _model,
    "/tasks": _listed(scores.TASKS, "/tasks"),
    "/task": _task,
    "/samples": _listed(scores.SAMPLE_LIST, "/samples"),
    "/rules": _listed(scores.RULES, "/rules"),
    "/rule": _rule,
    "/diff": _diff,
    "/checkpoints": _checkpoints,
    "/suites": _suites,
    "/problems": _listed(suites.PROBLEMS, "/problems"),
    "/problem": _problem,
    "/suite-samples": _listed(suites.SUITE_SAMPLES, "/suite-samples"),
    "/picks": _listed(suites.PICKS, "/suites", "model", "library", "perturbation"),
}


def tabs(snapshot: Snapshot) -> dict[str, str]:
    """The labels of those that the store has something for, by path."""
    shown: dict[str, str] = {}
    if snapshot.models:
        shown |= {"/": "Models", "/tasks": "Tasks", "/samples": "Samples", "/rules": "Rules"}
    if len(snapshot.models) > 1:
        shown["/diff"] = "Compare"
    if snapshot.has("checkpoints"):
        shown["/checkpoints"] = "Checkpoints"
    if snapshot.has("problems"):
        shown |= {
            "/suites": "Suites",
            "/problems": "Problems",
            "/suite-samples": "Suites and solutions",
        }
    return shown
