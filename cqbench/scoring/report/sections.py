"""Builds the report's sections that have a row for each model, for `assembly`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import NOT_ANALYZED, Cell, Row, Section, Span, Table, Term
from cqbench.scoring.explanations import cwe_name, cwe_url
from cqbench.scoring.manifest import ModelEntry
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.scoring.report import terms
from cqbench.scoring.report.checkpoints import checkpoint_sections
from cqbench.scoring.report.contents import (
    COMBINED_RATE,
    PASS_RATE,
    PRINCIPAL_RATE,
    RATE_LABELS,
    STRICTEST_GATE,
    Page,
    is_analyzed,
    is_frozen,
    unrecorded,
)
from cqbench.scoring.report.leaderboard import absence, leaderboard
from cqbench.scoring.report.pairwise import pairwise
from cqbench.scoring.tables import NO_RULE_SET

_FUNNEL = {
    "submitted_rate": "Submitted",
    "parseable_rate": "Parseable",
    "target_present_rate": "Target present",
    "nonstub_rate": "Not a stub",
    **{rate: RATE_LABELS[rate] for rate in (STRICTEST_GATE, PRINCIPAL_RATE)},
}
_COUNTS = {
    "n": "Tasks",
    "samples": "Samples",
    "not_submitted": "Not submitted",
    "cut_off": "Cut off",
    "failed": "Analysis failed",
    "partial": "Analysis partial",
}
_STRICT_INCIDENCE = {
    "defect_incidence_strict": "With a defect",
    "vulnerability_incidence_strict": "With a vulnerability",
    "high_severity_incidence_strict": "With one of high severity",
}
_RATIOS = {
    "complexity_nloc_ratio": "Lines / reference",
    "complexity_halstead_volume_ratio": "Halstead volume / reference",
    "target_token_ratio": "Tokens / reference",
}
_MEANS = {"nloc_mean": "Lines", "ccn_mean": "Cyclomatic", "max_nesting_depth_mean": "Nesting"}
_AT_K = {
    COMBINED_RATE: "is clean and passes its tests",
    PASS_RATE: "passes its tests",
    PRINCIPAL_RATE: "is clean",
}
_DISAGREEMENTS = {
    "unclean_among_correct": "Correct code that is unclean",
    "wrong_among_clean": "Clean code that is wrong",
}
_NO_STRICT = "no such samples"
_NO_ANALYZERS = "No analyzer ran (--structural-only), so nothing is known about findings."
_COMPILING = (
    "C need not compile to be scored: a function may use names that only its own project declares."
)
_ROUND_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)
_CWES_SHOWN = 12
_MODELS_ACROSS = 8
_RATIO_AXIS = ("¼", "1", "4")


def sections(page: Page) -> list[Section]:
    several_samples = any(len(chances) > 1 for chances in page.at_k.values())
    return [
        *checkpoint_sections(page),
        leaderboard(page),
        *([_clean_against_correct(page)] if page.is_tested else []),
        _funnel(page),
        _strict_incidence(page),
        *(_at_k(page, rate) for rate in page.rates if several_samples and rate in _AT_K),
        *(pairwise(page, rate) for rate in page.compared_rates),
        _odc(page),
        _cwe(page),
        _complexity(page),
        _counts(page),
    ]


def scoring(page: Page, entries: Mapping[str, ModelEntry]) -> Section:
    """Models that were scored alike share a row, since the list of tools is long."""
    alike = defaultdict(list)
    for row in page.standings:
        tools = entries[row["model"]].tools if row["model"] in entries else {}
        versions = ", ".join(f"{tool} {version}" for tool, version in sorted(tools.items()))
        facts = (
            "the study's frozen results" if is_frozen(row) else row["protocol"],
            "none: --structural-only" if row["rule_set"] == NO_RULE_SET else row["rule_set"],
            "scored into this store" if row["origin"] == "scored" else "a results file",
            versions,
        )
        alike[tuple(fact or "not recorded" for fact in facts)].append(row["model"])
    rows = [
        [
            layout.name(", ".join(models)),
            layout.words(protocol),
            Cell(layout.one_line(rule_set), style="words whole"),
            *map(layout.words, others),
        ]
        for (protocol, rule_set, *others), models in alike.items()
    ]
    return Section(
        "How each model was scored",
        "Rates are comparable only under one protocol and one rule set.",
        [Table(["Models", "Protocol", "Rule set", "Source", "Tools"], rows, style="small")],
        terms=[*terms.SCORING, *[terms.STUDY] * any(map(is_frozen, page.standings))],
        short_name="scoring",
    )


def _by_model(
    page: Page, header: Iterable[str], cells: Callable[[Row], Sequence[Cell]], style: str = ""
) -> Table:
    rows = [[layout.name(row["model"]), *cells(row)] for row in page.standings]
    return Table(["Model", *header], rows, style=style)


def _of_findings(
    page: Page,
    title: str,
    introduction: str,
    tables: list[Table],
    explained: Sequence[Term] = (),
    *notes: str,
) -> Section:
    if not any(map(is_analyzed, page.standings)):
        return Section(title, introduction, notes=[_NO_ANALYZERS], terms=list(explained[:1]))
    if failed := sum(row["failed"] for row in page.standings):
        notes += (
            f"The analysis failed on {counted(failed, 'sample')}. What it might have found counts "
            "as a finding, but of no ODC type or CWE.",
        )
    if partial := sum(row["partial"] for row in page.standings):
        notes += (
            f"The analysis saw only part of {counted(partial, 'sample')}. What it might have found "
            "in the rest counts as a finding, but of no ODC type or CWE.",
        )
    return Section(title, introduction, tables, list(notes), terms=list(explained))


def _clean_against_correct(page: Page) -> Section:
    def cells(row: Row) -> list[Cell]:
        absent = absence(row, COMBINED_RATE) or _NO_STRICT
        shares = (layout.share(row[rate], absent) for rate in _DISAGREEMENTS)
        return [layout.count(row["tested"]), *shares]

    return Section(
        "Clean against correct",
        "Of the samples that pass their tests, the share that is not clean; and of the clean "
        "samples that were tested, the share that fails. Lower is better.",
        [_by_model(page, ["Tasks tested", *_DISAGREEMENTS.values()], cells, "even faults")],
    )


def _funnel(page: Page) -> Section:
    def cells(row: Row) -> list[Cell]:
        return [layout.share(row[rate]) for rate in _FUNNEL]

    return Section(
        "From submitted to clean",
        "The share of all tasks that passes each gate.",
        [_by_model(page, _FUNNEL.values(), cells, "even")],
        terms=terms.GATES,
    )


def _strict_incidence(page: Page) -> Section:
    def cells(row: Row) -> list[Cell]:
        absent = _NO_STRICT if is_analyzed(row) else NOT_ANALYZED
        return [layout.share(row[rate], absent) for rate in _STRICT_INCIDENCE]

    return _of_findings(
        page,
        "Findings among strict-nontrivial outputs",
        "An empty answer has no findings, so these rates count real attempts only. "
        "Lower is better.",
        [_by_model(page, _STRICT_INCIDENCE.values(), cells, "even faults")],
        [terms.STRICT_NONTRIVIAL, terms.HIGH_SEVERITY],
    )


def _at_k(page: Page, rate: str) -> Section:
    column = rate.replace("_at_1", "_at_k")
    most = max(map(len, page.at_k.values()))
    ks = [*(k for k in _ROUND_KS if k < most), most]

    def cells(row: Row) -> list[Cell]:
        absent, chances = absence(row, rate) or "too few samples", page.at_k[row["model"]]
        return [layout.share(chances.get(k, {}).get(column), absent) for k in ks]

    title = f"{RATE_LABELS[rate]} within k samples"
    introduction = f"The chance that at least one of k samples of a task {_AT_K[rate]} ({column})."
    table = _by_model(page, [f"k = {k}" for k in ks], cells, "even")
    if rate == PASS_RATE:
        return Section(title, introduction, [table])
    return _of_findings(page, title, introduction, [table], [terms.CLEAN, terms.STRICT_NONTRIVIAL])


def _odc(page: Page) -> Section:
    largest = max(value or 0 for own in page.odc.values() for value in own.values())

    def cells(row: Row) -> list[Cell]:
        return [layout.heat(page.odc[row["model"]][odc], largest) for odc in ODC_HEADINGS]

    return _of_findings(
        page,
        "Defects by ODC type",
        "The share of tasks with a defect of each type.",
        [_by_model(page, ODC_HEADINGS.values(), cells, "even heat")],
        [terms.ODC, *terms.ODC_TERMS.values()],
    )


def _cwe(page: Page) -> Section:
    totals: Counter[str] = Counter()
    for own in page.cwe.values():
        totals.update(own)
    cwes = sorted(totals, key=lambda cwe: (-round(totals[cwe], 9), cwe))[:_CWES_SHOWN]
    largest = max((value for own in page.cwe.values() for value in own.values()), default=0)

    models = [row["model"] for row in page.standings if is_analyzed(row) and not is_frozen(row)]

    def cells(cwe: str, block: Sequence[str]) -> list[Cell]:
        name = Cell(layout.one_line(cwe), cwe_name(cwe, short=True), "words", link=cwe_url(cwe))
        return [name, *(layout.heat(page.cwe[model].get(cwe, 0), largest) for model in block)]

    tables = [
        Table(
            ["Weakness", *map(layout.one_line, block)],
            [cells(cwe, block) for cwe in cwes],
            style="heat weaknesses",
        )
        for block in layout.in_blocks(models, _MODELS_ACROSS)
        if cwes
    ]
    notes = []
    if len(totals) > len(cwes):
        notes.append(
            f"These are the {len(cwes)} most frequent of {counted(len(totals), 'CWE')}; the view "
            "cwe_incidence has all."
        )
    notes += unrecorded(page, "CWEs")
    if models and not cwes:
        notes.append("No vulnerability was found in the samples whose CWEs are recorded.")
    return _of_findings(
        page,
        "Vulnerabilities by CWE",
        "The share of tasks with a vulnerability of each kind.",
        tables,
        [
            terms.CWE,
            *[terms.STUDY] * any(map(is_frozen, page.standings)),
        ],
        *notes,
    )


def _complexity(page: Page) -> Section:
    def cells(row: Row) -> list[Cell]:
        absent = layout.missing("not recorded" if row[STRICTEST_GATE] else _NO_STRICT)
        ratios, means = page.ratios[row["model"]], page.complexity[row["model"]]
        return [
            *(_ratio(ratios[metric]) if metric in ratios else absent for metric in _RATIOS),
            *(Cell(f"{means[metric]:.1f}") if metric in means else absent for metric in _MEANS),
        ]

    return Section(
        "Complexity against the reference",
        "Strict-nontrivial samples over their task's reference solution: the median and the "
        "quartiles, on a scale from a quarter to four times. Then the means per function.",
        [_by_model(page, [*_RATIOS.values(), *_MEANS.values()], cells, "ratios")],
        terms=[terms.STRICT_NONTRIVIAL, *terms.MEASURES],
    )


def _ratio(row: Row) -> Cell:
    low, median, high = row["lower_quartile"], row["median"], row["upper_quartile"]

    def place(ratio: float) -> float:
        return 0.5 + math.log2(min(max(ratio, 0.25), 4)) / 4

    quartiles = f"{low:.2f} to {high:.2f}" if round(low, 2) < round(high, 2) else "equal quartiles"
    span = Span(place(low), place(median), place(high), place(1), _RATIO_AXIS)
    return Cell(f"{median:.2f}", quartiles, span=span)


def _counts(page: Page) -> Section:
    compiled = any(row["compiles_rate"] is not None for row in page.standings)

    def cells(row: Row) -> list[Cell]:
        compiles = layout.share(row["compiles_rate"], "not recorded")
        return [*(layout.count(row[column]) for column in _COUNTS), *[compiles] * compiled]

    return Section(
        "Samples",
        "All stay in the denominators. One that was not submitted is scored as empty; one whose "
        "analysis failed or was partial is not clean; one that was cut off at the token limit is "
        "scored as it is.",
        [_by_model(page, [*_COUNTS.values(), *["C that compiles"] * compiled], cells)],
        [_COMPILING] * compiled,
    )
