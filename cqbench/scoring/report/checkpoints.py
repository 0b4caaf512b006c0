"""Builds the report's section on each series of checkpoints, for `sections`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise as neighbours

from cqbench.reporting import layout
from cqbench.reporting.curves import Point, curve, step_text
from cqbench.reporting.layout import Cell, Picture, Row, Section, Table, one_line, percent
from cqbench.scoring.explanations import short_rule
from cqbench.scoring.report import pairwise, terms
from cqbench.scoring.report.contents import RATE_LABELS, Page, is_analyzed, is_frozen
from cqbench.scoring.report.leaderboard import with_interval

_SERIES_SHOWN = 8
_RULES_SHOWN = 3


def checkpoint_sections(page: Page) -> list[Section]:
    by_series = defaultdict(list)
    standings = {row["model"]: row for row in page.standings}
    for row in page.checkpoints:
        if row["model"] in standings:
            by_series[row["series"]].append(standings[row["model"]] | row)
    found = [own for own in by_series.values() if len(own) > 1]
    sections = [_section(page, own) for own in found[:_SERIES_SHOWN]]
    if len(found) > len(sections):
        sections[-1].notes.append(
            f"These are {len(sections)} of {len(found):,} series. The view checkpoints has all."
        )
    return sections


def _section(page: Page, series: list[Row]) -> Section:
    """`series` has the checkpoints' standings, in order."""
    rate = next(rate for rate in page.rates if all(row[rate] is not None for row in series))
    name, unit, label = one_line(series[0]["series"]), series[0]["unit"], RATE_LABELS[rate]
    points = [
        Point(row["step"], row[rate], row[f"{rate}_lo"], row[f"{rate}_hi"], row["model"])
        for row in series
    ]
    caption = f"{label} by {unit}, with 95% intervals"
    steps = [
        [
            Cell(step_text(row["step"])),
            layout.name(row["model"]),
            with_interval(row, rate),
            *(_change(page, before, row, rate) if before else [Cell(""), layout.words("")]),
        ]
        for before, row in zip([None, *series], series, strict=False)
    ]
    falls = list(_falls(page, series, rate))
    header = ["From", "To", f"Change in {label.lower()}", "Verdict", "Other significant falls"]
    worse = Table([*header, "Rules broken more often"], falls, "What got worse")
    return Section(
        f"Checkpoints: {name}",
        "Changes are in percentage points, on the tasks that both checkpoints have. A rule's "
        "figure is the rise in the share of samples that break it.",
        [
            *[worse] * bool(falls),
            Table([unit.capitalize(), "Model", label, "Change", "Verdict"], steps, f"Every {unit}"),
        ],
        [
            *[f"Nothing got worse: {label.lower()} never fell, nor did another rate significantly."]
            * (not falls),
            *dict.fromkeys(
                f"{one_line(row['model'])} is not ranked: {row['not_ranked']}."
                for row in series
                if not row["rank"] and any(other["rank"] for other in series)
            ),
        ],
        [Picture(curve(points, f"{name}: {caption}", unit), caption)],
        [terms.CLEAN, terms.STRICT_NONTRIVIAL, terms.VERDICT],
        short_name=f"checkpoints-{series[0]['number']}",
    )


def _change(page: Page, before: Row, after: Row, rate: str) -> list[Cell]:
    if not (pair := page.pair(after["model"], before["model"], rate)):
        return [layout.missing("no shared tasks"), layout.words("")]
    return [pairwise.difference(pair), pairwise.verdict(pair)]


def _falls(page: Page, series: list[Row], rate: str) -> Iterator[list[Cell]]:
    """From each checkpoint to the next; and from the best to the last, to show a slow decline."""
    moves = list(neighbours(series))
    best = max(reversed(series), key=lambda row: row[rate])
    for before, after in [*moves, *[(best, series[-1])] * (best not in series[-2:])]:
        pairs = {each: page.pair(after["model"], before["model"], each) for each in page.rates}
        fell = {each: pair for each, pair in pairs.items() if pair and pair["delta"] < -1e-9}
        lower = [
            f"{RATE_LABELS[each].lower()} {percent(pair['delta'], '+')}"
            for each, pair in fell.items()
            if each != rate and pairwise.is_significant(pair)
        ]
        if lower or rate in fell:
            yield [
                Cell(step_text(before["step"]), "the best" * (before is best)),
                Cell(step_text(after["step"])),
                *_change(page, before, after, rate),
                layout.words(", ".join(lower) or "none"),
                _risen_rules(page, before, after),
            ]


def _risen_rules(page: Page, before: Row, after: Row) -> Cell:
    if any(is_frozen(row) or not is_analyzed(row) for row in (before, after)):
        return layout.words("not recorded")
    earlier, later = (page.rule_samples.get(row["model"], {}) for row in (before, after))
    rises = {
        rule: samples / after["samples"] - earlier.get(rule, 0) / before["samples"]
        for rule, samples in later.items()
    }
    most = sorted((rule for rule in rises if rises[rule] > 0), key=lambda r: (-rises[r], r))
    listed = (f"{short_rule(rule)} +{percent(rises[rule])}" for rule in most[:_RULES_SHOWN])
    return layout.words(", ".join(listed) or "none")
