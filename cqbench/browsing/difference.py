"""What moved between two models and whether the later is worse, for the viewer and `diff`."""

from dataclasses import dataclass, replace

from cqbench.browsing import columns
from cqbench.browsing.address import Address
from cqbench.browsing.columns import Link, change, count, name, outcome, share, text
from cqbench.browsing.filters import PAIR, RATES
from cqbench.browsing.lists import Column, Found, List
from cqbench.browsing.obstacles import Side, obstacles
from cqbench.browsing.score_lists import RATE_ORDER
from cqbench.browsing.snapshot import Snapshot
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, percent
from cqbench.scoring.report.contents import COMBINED_RATE, PRINCIPAL_RATE, STRICTEST_GATE

_DECIDING = (PRINCIPAL_RATE, COMBINED_RATE)
_DIRECTIONS = {"worse": -1, "better": 1}


@dataclass(frozen=True)
class Difference:
    verdict: str
    is_worse: bool
    obstacles: list[str]  # why a fall could have gone unseen
    notes: list[str]
    lists: dict[str, Found]  # by name: the rates, then the rules and the tasks that moved


def read_difference(snapshot: Snapshot, address: Address, size: int) -> Difference:
    """The address has `before` and `after`, and perhaps `language`, `rate` or `rule`."""
    before, after = require_pair(snapshot, address)
    rates = _RATES.read(snapshot, address.changed(**{"rates.page": None}), "rates.")
    by_rate = {row["metric"]: row for row in rates.rows}
    if not by_rate:
        place = f" in {language}" if (language := address.get("language")) else ""
        raise InputError(f"{quoted(before)} and {quoted(after)} have no task in common{place}.")
    deciding = [rate for rate in _DECIDING if rate in by_rate] or [STRICTEST_GATE]
    if chosen := address.get("rate"):
        if chosen not in by_rate:
            raise InputError(
                f"The two do not both have {quoted(chosen)}. Give {', '.join(by_rate)}."
            )
        deciding = [chosen]
    decisive = [by_rate[rate] for rate in deciding]
    # The tasks that are listed explain the verdict.
    leading = next((row for row in decisive if row["verdict"] == "worse"), decisive[0])
    gate, label = RATES[leading["metric"]]
    rule = address.get("rule")
    passing = f"are free of {rule}" if rule else f"are {label.lower()}"
    lists = {"rates": rates}
    for way in _DIRECTIONS:
        key = f"rules_{way}"
        lists[key] = _rules(way, size).read(snapshot, address, f"{key}.")
    for way in _DIRECTIONS:
        key, moved = f"tasks_{way}", address.changed(gate=None if rule else gate)
        found = _tasks(way, passing, size).read(snapshot, moved, f"{key}.")
        lists[key] = replace(found, paging=replace(found.paging, address=address))

    verdict = " ".join(_in_words(after, before, row) for row in decisive)
    # Filler can be clean, so its rates must not let it pass for an improvement.
    became_filler = after in snapshot.fillers and before not in snapshot.fillers
    if became_filler:
        verdict = f"Filler counts as worse, and {after} is filler. {verdict}"
    is_worse = became_filler or leading["verdict"] == "worse"
    earlier, later = (
        Side(snapshot.models[model], snapshot.rates(model, address.get("language")))
        for model in (before, after)
    )
    # A rate that the earlier model has must be compared, even if the later lacks it.
    needed = [rate for rate in _DECIDING if earlier.tasks(rate) and not chosen] or deciding
    unseen = obstacles(earlier, later, {rate: by_rate.get(rate) for rate in needed})
    notes = _notes(snapshot, [earlier, later], by_rate)
    return Difference(verdict, is_worse, unseen, notes, lists)


def require_pair(snapshot: Snapshot, address: Address) -> tuple[str, str]:
    before, after = address.get("before") or "", address.get("after") or ""
    snapshot.require_model(before)
    snapshot.require_model(after)
    if before == after:
        raise InputError(f"Both models are {quoted(before)}. Name two different ones.")
    return before, after


def _in_words(after: str, before: str, row: Row) -> str:
    judged = {"worse": "is significantly worse than", "better": "is significantly better than"}
    return (
        f"{RATES[row['metric']].label}: {after} "
        f"{judged.get(row['verdict'], 'does not differ significantly from')} {before} "
        f"({percent(row['change'], '+')} points on {counted(row['tasks'], 'task')})."
    )


def _notes(snapshot: Snapshot, sides: list[Side], by_rate: dict[str, Row]) -> list[str]:
    notes = []
    if any(side.tasks(rate) != row["tasks"] for rate, row in by_rate.items() for side in sides):
        notes.append(
            "Each rate is over a model's own tasks, and each change over those that both have."
        )
    for side in sides:
        model = side.name
        if not side.tasks(PRINCIPAL_RATE):
            notes.append(f"No analyzer ran on {model}, so it has no clean rate.")
        if side.model["protocol"] == "study":
            notes.append(f"The results of {model} record no findings, so no rules are compared.")
        if model in snapshot.fillers:
            notes.append(f"The model {model} is {snapshot.fillers[model]}.")
    return notes


def _samples_of(side: str) -> Link:
    def link(row: Row, address: Address) -> Address:
        samples = Address.of("/samples", model=address.get(side), language=address.get("language"))
        if "rule" in row:
            return samples.changed(rule=row["rule"], language=row["language"])
        return samples.changed(gate=RATES[row["metric"]].gate)

    return link


def _moved_tasks(row: Row, address: Address) -> Address:
    """The same page, with the tasks on which this row's rate or rule moved."""
    kept = {name: address.get(name) for name in ("before", "after", "language")}
    page = Address.of("/diff", **kept, rate=row.get("metric"), rule=row.get("rule"))
    return replace(page, anchor="tasks_worse")


def _task_page(row: Row, address: Address) -> Address:
    return Address.of(
        "/task", task=row["task_id"], model=address.all("before") + address.all("after")
    )


def _side(side: str) -> Column:
    """A task's outcome, or with several their share that passes."""

    def cell(row: Row) -> Cell:
        outcomes = row[f"outcomes_{side}"]
        if len(outcomes) == 1 and row[side] in (0, 1):
            return Cell(
                layout.one_line(outcomes[0]), style=f"words outcome {columns.tone(outcomes[0])}"
            )
        return Cell(f"{percent(row[side])}%", columns.few(outcomes), "words")

    return columns.column(side, side.capitalize(), cell, _task_page)


_SIDES = [share(side, side.capitalize(), _samples_of(side)) for side in ("before", "after")]
_RATES = List(
    "differences",
    "Rates",
    "Each change is in percentage points, paired by task, with its 95% interval. It is significant "
    "if p is under 0.05.",
    [
        text("metric", "Rate", shown=lambda row: RATES[row["metric"]].label),
        change("change", "Change", _moved_tasks),
        outcome("verdict", "Verdict"),
        *_SIDES,
        columns.column("p_value", "p", lambda row: Cell(layout.p_value(row["p_value"]))),
        count("tasks", "Tasks", _moved_tasks),
    ],
    RATE_ORDER,
    size=len(RATES),
)


def _rules(way: str, size: int) -> List:
    return List(
        "rule_changes",
        f"Rules that got {way}",
        "The share of tasks that break the rule, and on how many tasks it got worse and better.",
        [
            name(
                "rule",
                "Rule",
                lambda row, _: Address.of("/rule", rule=row["rule"], language=row["language"]),
                columns.fault,
            ),
            change("change", "Change", _moved_tasks),
            *_SIDES,
            count("tasks_worse", "Worse", _moved_tasks),
            count("tasks_better", "Better", _moved_tasks),
        ],
        "abs(change) DESC, rule, language",
        filters=PAIR,
        size=size,
        values={"direction": _DIRECTIONS[way]},
    )


def _tasks(way: str, passing: str, size: int) -> List:
    return List(
        "task_changes",
        f"Tasks that got {way}",
        f"By the share of their samples that {passing}.",
        [
            name("task_id", "Task", _task_page),
            change("change", "Change", _task_page),
            _side("before"),
            _side("after"),
            columns.names("new_rules", "Newly broken")
            if way == "worse"
            else columns.names("gone_rules", "No longer broken"),
        ],
        "abs(change) DESC, abs(len(new_rules) - len(gone_rules)) DESC, task_id",
        filters=PAIR,
        size=size,
        values={"direction": _DIRECTIONS[way]},
    )
