"""Finds the most frequent rules and a few of their findings in the code, for `assembly`."""

from collections import Counter, defaultdict

from cqbench.core.terminal import counted
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Example, Fold, Row, Section, Table, Term, one_line
from cqbench.scoring.explanations import cwe_name, cwe_url, rule_url
from cqbench.scoring.listing import lines_of
from cqbench.scoring.report import terms
from cqbench.scoring.report.contents import Page, is_analyzed, is_frozen, unrecorded
from cqbench.store.database import Database

# These limits bound the size of the HTML file.
_RULES_SHOWN = 25  # of each language and kind
_EXAMPLES = 3
_CANDIDATES = 4  # from each of as many models as there are examples
_LINES_AROUND = 6
_NAME_LENGTH = 200
_CWES_NAMED = 5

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
in_drawn_tasks AS (
    SELECT *, dense_rank() OVER (
        PARTITION BY language, kind, rule ORDER BY hash(rule, model, task_id)
    ) AS turn
    FROM findings SEMI JOIN wanted USING (language, kind, rule)
    WHERE model = $model
    QUALIFY turn <= $candidates
),
drawn AS (
    SELECT DISTINCT ON (language, kind, rule, turn) * FROM in_drawn_tasks ORDER BY sample, number
)
SELECT
    drawn.*, code,
    -- Only the original evaluator wrote no rule set, and no line of the submitted text.
    protocol = 'published' AND rule_set IS NULL AS by_original
FROM drawn
JOIN models USING (model)
LEFT JOIN (SELECT task_id, sample, code FROM samples WHERE model = $model) USING (task_id, sample)
"""


def rule_sections(database: Database, pages: list[Page]) -> tuple[Section, Section]:
    """For HTML, with examples; and for Markdown, as a table."""
    shown = database.query(_RULES, {"examples": _EXAMPLES, "rules": _RULES_SHOWN})
    database.register(shown_rules=shown)
    rules = shown.to_pylist()
    found = defaultdict(list)
    for model in sorted({each["model"] for rule in rules for each in rule["most"]}):
        for finding in database.rows(_FINDINGS, {"model": model, "candidates": _CANDIDATES}):
            found[_key(finding)].append(finding)
    folds = [_fold(rule, found[_key(rule)]) for rule in rules]
    notes = _caveats(pages, rules, folds)
    rows = [_row(rule, found[_key(rule)][0]) for rule in rules[:_RULES_SHOWN]]
    header = ["Rule", "Language", "Kind", "Category", "Samples", "Findings"]
    title, introduction = "Rules and examples", "The rules that the most samples break"
    return Section(
        title,
        f"{introduction}: up to {_RULES_SHOWN} for defects and {_RULES_SHOWN} for vulnerabilities "
        "in each language. Open one for what it means, and to see it in the submitted code.",
        notes=notes,
        terms=[terms.ODC, terms.CWE, *[terms.STUDY] * any(map(is_frozen, pages[0].standings))],
        folds=folds,
        short_name="rules",
    ), Section("Most frequent rules", f"{introduction}.", [Table(header, rows)] * bool(rows), notes)


def _caveats(pages: list[Page], rules: list[Row], folds: list[Fold]) -> list[str]:
    """What the rules leave out, and why."""
    notes = unrecorded(pages[0], "findings or code")
    with_rules = {"all", *(rule["language"] for rule in rules)}
    if not rules and any(is_analyzed(row) and not is_frozen(row) for row in pages[0].standings):
        notes.append("The analyzers reported no findings.")
    elif rules and (bare := [page.label for page in pages if page.language not in with_rules]):
        notes.append(f"No findings are recorded for {' or '.join(bare)}.")
    if any(not example.lines for fold in folds for example in fold.examples):
        notes.append(
            "A results file holds no code, so its findings are listed without. To see the code, "
            "give a report on --results its --predictions, or a sweep --rescore-baselines."
        )
    return notes


def _key(row: Row) -> tuple[str, str, str]:
    return row["language"], row["kind"], row["rule"]


def _name(text: str) -> str:
    return layout.clipped(one_line(text), _NAME_LENGTH)


def _category(finding: Row) -> str:
    if finding["kind"] == "defect":
        return _name(finding["odc_category"] or "defect")
    named = (f"{cwe} {cwe_name(cwe, short=True)}".strip() for cwe in finding["cwes"] or ())
    return _name(", ".join(named) or "vulnerability")


def _row(rule: Row, finding: Row) -> list[Cell]:
    texts = _name(rule["rule"]), LANGUAGES[rule["language"]].label, rule["kind"], _category(finding)
    return [*map(layout.words, texts), *map(layout.count, (rule["samples"], rule["findings"]))]


def _fold(rule: Row, findings: list[Row]) -> Fold:
    # The models take turns, but those whose code is known come first.
    findings = sorted(findings, key=lambda each: (not each["code"], each["turn"], each["model"]))
    [(usual, times)] = Counter(each["message"] or "" for each in findings).most_common(1)
    varies = times < len(findings)
    said = Term(
        "The rule says" + ", for example" * varies, layout.message(usual) or "nothing more."
    )
    most = ", ".join(f"{one_line(each['model'])} ({each['samples']:,})" for each in rule["most"])
    return Fold(
        _name(rule["rule"]),
        counted(rule["samples"], "sample"),
        f"{counted(rule['findings'], 'finding')} in {counted(rule['models'], 'model')}. "
        f"Most samples: {most}.",
        _distinct_examples(findings, with_messages=varies),
        {
            _category(findings[0]): f"tag {rule['kind']}",
            LANGUAGES[rule["language"]].label: "language",
        },
        [said, *_meaning(findings[0])],
        f"page in-{rule['language']}",
    )


def _meaning(finding: Row) -> list[Term]:
    if finding["kind"] != "defect":
        cwes = (finding["cwes"] or [])[:_CWES_NAMED]
        return [Term(_name(cwe), cwe_name(cwe), cwe_url(cwe)) for cwe in cwes]
    odc, url = terms.ODC_TERMS.get(finding["odc_type"]), rule_url(finding)
    return [
        *([Term(f"{odc.name} (its ODC type)", odc.meaning)] if odc else []),
        *[Term("Documentation", "The analyzer's page on this rule.", url)] * bool(url),
    ]


def _distinct_examples(findings: list[Row], *, with_messages: bool) -> list[Example]:
    """Each is of another task and shows other code; where it can be, another marked line too."""

    def marked(example: Example) -> list[str]:
        return [example.lines.get(line, "").strip() for line in example.marked]

    left = [(each["task_id"], _example(each, with_messages)) for each in findings]
    chosen: list[Example] = []
    while left and len(chosen) < _EXAMPLES:
        seen = list(map(marked, chosen))
        task, example = min(left, key=lambda each: (not each[1].lines, marked(each[1]) in seen))
        chosen.append(example)
        code = list(example.lines.values())
        left = [
            (other_task, other)
            for other_task, other in left
            if other_task != task and not (code and list(other.lines.values()) == code)
        ]
    return chosen


def _example(finding: Row, with_message: bool) -> Example:
    code = finding["code"]
    line, lines = finding["line"], lines_of(code.rstrip()) if code else []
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
    return Example(
        one_line(finding["model"]),
        f"{_name(finding['task_id'])} · sample {finding['sample']} · {place}",
        layout.message(finding["message"] or "") if with_message else "",
        layout.code_lines(lines[first - 1 : first + 2 * _LINES_AROUND], first),
        [line] if line else [],
    )
