"""Reads a task and its answers, and puts each verdict in words, for the viewer and `show`."""

from collections.abc import Sequence
from dataclasses import dataclass

from cqbench.browsing.address import Address
from cqbench.browsing.queries import Query
from cqbench.browsing.snapshot import Snapshot
from cqbench.core.terminal import counted
from cqbench.reporting.layout import Row
from cqbench.scoring.listing import Annotation, lines_of

NO_CODE = (
    "These results were imported, and a results file holds no code. A sweep with "
    "--rescore-baselines stores a baseline's code."
)
_GATES = {
    "empty": "the code is blank",
    "failed": "its structure could not be measured within the limits",
    "parse_error": "it does not parse",
    "target_missing": "it defines no function{named}",
    "arity_mismatch": "the function does not have {parameters}",
    "explicit_stub": "the body is empty, a placeholder, or marked as not implemented",
    "constant_noop": "the body only returns a constant",
    "undersized": "it has at most two statements, and under a tenth of the reference's size",
    "complexity_degenerate": "it has under a tenth of the reference's lines and Halstead volume",
}
_RATIOS = {
    "undersized": {"target_token_ratio": "tokens", "target_ast_ratio": "syntax nodes"},
    "complexity_degenerate": {
        "complexity_nloc_ratio": "lines",
        "complexity_halstead_volume_ratio": "volume",
    },
}


@dataclass(frozen=True)
class Answer:
    model: str
    sample: int
    outcome: str
    language: str
    verdict: dict[str, str]  # a sentence under each label that applies
    lines: list[str] | None  # None if the store has no code
    annotations: list[Annotation]
    reply: str | None  # None if it is just the code
    kept: dict[str, str]


def read_task(snapshot: Snapshot, task_id: str) -> tuple[Row | None, Query]:
    query = Query.of("task", Address.of("", task=task_id)).then()
    return next(iter(snapshot.rows(query)), None), query


def read_answers(
    snapshot: Snapshot, task: Row, wanted: Sequence[Row]
) -> tuple[list[Answer], Query]:
    """`wanted` are some of the task's `outcomes`."""
    query = Query.of(
        "task_answers",
        Address.of("", task=task["task_id"]),
        models=sorted({each["model"] for each in wanted}),
        samples=sorted({each["sample"] for each in wanted}),
    ).then()
    rows = {(row["model"], row["sample"]): row for row in (snapshot.rows(query) if wanted else ())}
    return [_answer(task, each | rows[each["model"], each["sample"]]) for each in wanted], query


def code_lines(code: str) -> list[str]:
    return lines_of(code.rstrip())


def _answer(task: Row, row: Row) -> Answer:
    code, reply = row["code"], row["raw_text"]
    lines = None if code is None and row["submitted"] else code_lines(code or "")
    return Answer(
        row["model"],
        row["sample"],
        row["outcome"],
        row["language"],
        {label: words for label, words in _verdict(task, row).items() if words},
        lines,
        [Annotation.of(finding, lines or []) for finding in row["findings"] or ()],
        reply if reply and reply.strip() != (code or "").strip() else None,
        dict(row["extra"] or ()),
    )


def _verdict(task: Row, row: Row) -> dict[str, str | None]:
    analysis = row["static_analysis_status"]
    counts = [
        counted(row[key], *nouns)
        for key, nouns in (
            ("defects_total", ["defect"]),
            ("vulns_total", ["vulnerability", "vulnerabilities"]),
        )
        if row[key] is not None
    ]
    unlisted = (row["defects_total"] or row["vulns_total"]) and not row["findings"]
    return {
        "Gate": _failed_gate(task, row),
        "Findings": ", ".join(counts) + ", not recorded one by one" * bool(unlisted),
        "Analysis": _with(analysis, row["failure"])
        if analysis in ("failed", "partial", "skipped")
        else None,
        "Compiles": "no, not as it stands" if row["compiles"] is False else None,
        "Tests": row["test_outcome"] and _with(row["test_outcome"], row["test_error"]),
        "Reply ended": row["finish_reason"],
    }


def _failed_gate(task: Row, row: Row) -> str | None:
    status = row["status"]
    if not row["submitted"]:
        return "not submitted: the model gave no answer"
    if status not in _GATES:
        return None
    named = f" named {task['name']}" if task["name"] else ""
    reason = _GATES[status].format(named=named, parameters=counted(task["arity"] or 0, "parameter"))
    ratios = _RATIOS.get(status, {}).items()
    details = [f"{row[key]:.1%} of its {what}" for key, what in ratios if row[key] is not None]
    details += row["diagnostics"] or [] if status == "parse_error" else []
    return f"{status}: {reason}" + f" ({'; '.join(details)})" * bool(details)


def _with(word: str, reason: str | None) -> str:
    return f"{word}: {reason}" if reason else word
