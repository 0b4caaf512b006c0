"""Finds the most frequent rules and a few of their findings in the code, for `assembly`."""

import re
from collections import defaultdict
from dataclasses import dataclass

from cqbench.core.terminal import printable
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.layout import Row, clipped, one_line
from cqbench.scoring.report.contents import Page, is_analyzed, is_frozen
from cqbench.store.database import Database

# These limits bound the size of the HTML file.
RULES_SHOWN = 25  # of each language and kind
_EXAMPLES = 3
_LINES_AROUND = 6
_LINE_LENGTH = 140
_MESSAGE_LENGTH = 300

_LINE_END = re.compile(r"\r\n?|\n")
_RULES = """
SELECT
    language, kind, rule,
    sum(findings)::BIGINT AS findings,
    sum(samples)::BIGINT AS samples,
    count(*) AS models,
    list({model: model, samples: samples} ORDER BY samples DESC, model)[:$examples] AS most
FROM rule_counts WHERE rule IS NOT NULL GROUP BY language, kind, rule
QUALIFY row_number() OVER (PARTITION BY language, kind ORDER BY sum(samples) DESC, rule) <= $rules
ORDER BY samples DESC, rule, language
"""
# This runs for one model at a time, to limit memory. The hash spreads examples over the tasks.
_FINDINGS = """
WITH wanted AS (
    SELECT language, kind, rule FROM shown_rules WHERE $model IN [each.model FOR each IN most]
),
drawn AS (
    SELECT * FROM findings SEMI JOIN wanted USING (language, kind, rule)
    WHERE model = $model
    QUALIFY row_number() OVER (
        PARTITION BY language, kind, rule ORDER BY hash(rule, task_id, sample, number)
    ) <= $examples
)
SELECT
    model, task_id, sample, language, kind, rule, line, message, code,
    coalesce(odc_category, array_to_string(cwes, ', ')) AS category,
    row_number() OVER (PARTITION BY language, kind, rule ORDER BY task_id, sample, number) AS turn,
    -- Only the original evaluator wrote no rule set, and no line of the submitted text.
    protocol = 'published' AND rule_set IS NULL AS by_original
FROM drawn
JOIN models USING (model)
LEFT JOIN (SELECT task_id, sample, code FROM samples WHERE model = $model) USING (task_id, sample)
"""


@dataclass(frozen=True)
class Example:
    model: str
    task_id: str
    sample: int
    message: str
    line: int | None
    place: str
    excerpt: dict[int, str]  # by line number; empty without the code


@dataclass(frozen=True)
class Rule:
    name: str
    language: str
    kind: str
    category: str
    findings: int
    samples: int
    models: int
    most: dict[str, int]  # the models with the most samples that break it
    examples: list[Example]


def read_rules(database: Database) -> list[Rule]:
    rules = database.query(_RULES, {"examples": _EXAMPLES, "rules": RULES_SHOWN})
    database.register(shown_rules=rules)
    rows = rules.to_pylist()
    found = defaultdict(list)
    for model in sorted({each["model"] for row in rows for each in row["most"]}):
        for finding in database.rows(_FINDINGS, {"model": model, "examples": _EXAMPLES}):
            found[_rule_of(finding)].append(finding)
    return [_rule(row, found[_rule_of(row)]) for row in rows]


def caveats(page: Page, rules: list[Rule]) -> list[str]:
    """What the rules leave out, and why."""
    notes = []
    if frozen := [row["model"] for row in page.standings if is_frozen(row)]:
        notes.append(f"The study's frozen results record no findings or code: {_listed(frozen)}.")
    if skipped := [row["model"] for row in page.standings if not is_analyzed(row)]:
        notes.append(f"No analyzer ran (--structural-only) on: {_listed(skipped)}.")
    if not rules and len(frozen) + len(skipped) < len(page.standings):
        notes.append("The analyzers reported no findings.")
    if any(not example.excerpt for rule in rules for example in rule.examples):
        notes.append(
            "A results file holds no code, so its findings are listed without. To see the code, "
            "give a report on --results its --predictions, or a sweep --rescore-baselines."
        )
    return notes


def _listed(models: list[str]) -> str:
    return ", ".join(map(one_line, models))


def _rule_of(row: Row) -> tuple[str, str, str]:
    return row["language"], row["kind"], row["rule"]


def _rule(row: Row, findings: list[Row]) -> Rule:
    in_turns = sorted(findings, key=lambda finding: finding["turn"])  # the models take turns
    return Rule(
        name=clipped(one_line(row["rule"]), _LINE_LENGTH),
        category=clipped(findings[0]["category"] or "", _LINE_LENGTH),
        most={one_line(each["model"]): each["samples"] for each in row["most"]},
        examples=list(map(_example, in_turns[:_EXAMPLES])),
        **{key: row[key] for key in ("language", "kind", "findings", "samples", "models")},
    )


def _example(finding: Row) -> Example:
    code = finding["code"]
    line, lines = finding["line"], _LINE_END.split(code.rstrip()) if code else []
    place = f"line {line}" if line else "no line of its own"
    submitted_lines = LANGUAGES[finding["language"]].submitted_lines
    if submitted_lines and finding["by_original"] and line:
        origins = submitted_lines(code) if code else []
        submitted = origins[line - 1] if 0 < line <= len(origins) else None
        line, place = (
            submitted,
            f"line {submitted}" if submitted else f"{place} of the wrapped file",
        )
    first = max(1, min(line or 1, len(lines)) - _LINES_AROUND)
    shown = lines[first - 1 : first + 2 * _LINES_AROUND]
    return Example(
        model=one_line(finding["model"]),
        task_id=clipped(one_line(finding["task_id"]), _LINE_LENGTH),
        sample=finding["sample"],
        message=clipped(printable(finding["message"] or ""), _MESSAGE_LENGTH),
        line=line,
        place=place,
        excerpt={n: clipped(printable(text), _LINE_LENGTH) for n, text in enumerate(shown, first)},
    )
