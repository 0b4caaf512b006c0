"""Draws the study's figures, for its sections. Each gives no picture if it has nothing to show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.figures import picture, shortened
from cqbench.reporting.layout import Picture
from cqbench.scoring.odc import ODC_TYPES
from cqbench.study.correlations import STRENGTH_LIMITS, STRENGTHS
from cqbench.study.report.contents import Contents
from cqbench.study.report.exhibits import (
    METRIC_LABELS,
    OUTCOME_LABELS,
    PREDICTOR_LABELS,
    excludes_zero,
)

_WIDTH = 11
_AUTHORS_SHOWN, _MAPS_SHOWN, _MAPS_IN_A_ROW = 30, 15, 5
_CWES_SHOWN = 10
_MEANS = ("nloc", "ccn", "halstead_volume")
# Okabe and Ito's, which stay apart for readers with colour blindness.
_ODC_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_MUTED, _UNDEFINED = "#667085", "#d5d8de"


def structure_means(contents: Contents) -> list[Picture]:
    if not contents.tables["paper_structure"]:
        return []
    languages, models = contents.scope.languages, contents.scope.models[:_AUTHORS_SHOWN]
    figure, panels = _side_by_side(len(_MEANS), 1.2 + (0.12 + 0.13 * len(languages)) * len(models))
    height = 0.8 / len(languages)
    for panel, metric in zip(panels, _MEANS, strict=True):
        for number, name in enumerate(languages):
            rows = [contents.row("paper_structure", name, model, metric) for model in models]
            means = np.array([row["mean"] for row in rows], float)
            places = np.arange(len(models)) - 0.4 + height * (number + 0.5)
            language = LANGUAGES[name]
            bars = panel.barh(places, means, height, color=language.color, label=language.label)
            panel.bar_label(bars, fmt="{:,.1f}", padding=2, size=7)
        panel.set_title(METRIC_LABELS[metric])
        panel.margins(x=0.13)
    _name_rows(panels, models)
    _legend(figure, panels[0])
    caption = "Means over strict-nontrivial samples." + _cut(contents.scope.models, models)
    return [picture(figure, "structural_means", caption)]


def odc_shares(contents: Contents) -> list[Picture]:
    if not any(row["defects"] for row in contents.rows("finding_totals")):
        return []
    languages, models = contents.scope.languages, contents.scope.models[:_AUTHORS_SHOWN]
    figure, panels = _side_by_side(len(languages), 1.3 + 0.36 * len(models))
    for panel, language in zip(panels, languages, strict=True):
        left = np.zeros(len(models))
        for odc, color in zip(ODC_TYPES, _ODC_COLORS, strict=True):
            keys = ((language, model, "defect", "odc", odc.name) for model in models)
            shares = [contents.row("finding_counts", *key)["share"] or 0 for key in keys]
            bars = panel.barh(range(len(models)), shares, 0.7, left, color=color, label=odc.heading)
            labels = [f"{100 * share:.0f}" if share >= 0.07 else "" for share in shares]
            panel.bar_label(bars, labels, label_type="center", color="white", size=8, weight="bold")
            left += shares
        for place in np.flatnonzero(left == 0):
            analyzed = contents.row("finding_totals", language, models[place])["samples"]
            reason = "no defects" if analyzed else "no data"
            panel.text(0.5, float(place), reason, ha="center", va="center", color=_MUTED)
        panel.set(title=LANGUAGES[language].label, xlim=(0, 1))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    _name_rows(panels, models)
    _legend(figure, panels[0])
    caption = "Each ODC type's share of an author's defects." + _cut(contents.scope.models, models)
    return [picture(figure, "odc_distribution", caption)]


def cwe_counts(contents: Contents) -> list[Picture]:
    languages = contents.scope.languages
    frequent = {name: contents.most_frequent(name, "vulnerability", "cwe") for name in languages}
    if not any(frequent.values()):
        return []
    models = contents.scope.models[:_AUTHORS_SHOWN]
    figure, panels = _side_by_side(len(languages), 1.4 + 0.34 * len(models))
    for panel, language in zip(panels, languages, strict=True):
        panel.set_title(LANGUAGES[language].label)
        cwes, listing = (
            frequent[language][:_CWES_SHOWN],
            contents.authors(language, lists_findings=True),
        )
        grid = np.full((len(models), max(len(cwes), 1)), np.nan)
        for place, model in enumerate(models):
            if model in listing and cwes:
                keys = ((language, model, "vulnerability", "cwe", cwe) for cwe in cwes)
                grid[place] = [contents.row("finding_counts", *key)["tasks"] or 0 for key in keys]
            else:
                reason = "no vulnerabilities" if model in listing else "no CWEs recorded"
                middle = (grid.shape[1] - 1) / 2
                panel.text(middle, place, reason, ha="center", va="center", color=_MUTED)
        largest = np.nan_to_num(grid).max() or 1
        _cells(panel, grid, cmap="Oranges", vmin=0, vmax=largest)
        for row, column in np.argwhere(np.isfinite(grid)):
            tasks = grid[row, column]
            _write(panel, row, column, f"{round(tasks, 1):g}", is_dark=tasks > 0.6 * largest)
        panel.set_xticks(range(len(cwes)), cwes, rotation=45, ha="right", rotation_mode="anchor")
    _name_rows(panels, models)
    caption = f"Tasks with each of a language's {_CWES_SHOWN} most frequent CWEs."
    return [picture(figure, "cwe_heatmap", caption + _cut(contents.scope.models, models))]


def correlation_map(contents: Contents, language: str, column: str, kind: str) -> list[Picture]:
    defined = [row for row in contents.rows("correlations", language) if row[column] is not None]
    if not (authors := list(dict.fromkeys(row["model"] for row in defined))):
        return []
    models = authors[:_MAPS_SHOWN]
    across, down = min(len(models), _MAPS_IN_A_ROW), -(-len(models) // _MAPS_IN_A_ROW)
    figure = Figure((max(6, 2.7 + 2.05 * across), 4.2 * down), layout="constrained")
    limits = [*(-limit for limit in reversed(STRENGTH_LIMITS)), *STRENGTH_LIMITS]
    colors = colormaps["RdBu_r"].with_extremes(bad=_UNDEFINED)
    scale = BoundaryNorm([-1, *limits, 1], colors.N)
    for number, model in enumerate(models):
        panel = figure.add_subplot(down, across, number + 1)
        rows = [
            [contents.row("correlations", language, model, name, each) for each in OUTCOME_LABELS]
            for name in PREDICTOR_LABELS
        ]
        grid = np.array([[row[column] for row in own] for own in rows], float)
        cells = _cells(panel, grid, cmap=colors, norm=scale)
        for y, x in np.argwhere(np.isfinite(grid)):
            if excludes_zero(rows[y][x][f"{column}_lo"], rows[y][x][f"{column}_hi"]):
                text = f"{grid[y, x]:.2f}".replace("0.", ".")
                _write(panel, y, x, text, is_dark=abs(grid[y, x]) >= STRENGTH_LIMITS[1], size=6)
        samples = max(row["samples"] for own in rows for row in own)
        panel.set_title(f"{shortened(model, 24)} (n={samples:,})", size=9)
        panel.set_xticks(range(grid.shape[1]), OUTCOME_LABELS.values(), rotation=90, size=8)
        named = PREDICTOR_LABELS.values() if number % across == 0 else []
        panel.set_yticks(range(len(named)), named, size=8)
    bar = figure.colorbar(cells, ax=figure.axes, aspect=25 * down, pad=0.015)
    middles = np.convolve(scale.boundaries, [0.5, 0.5], "valid")
    words = [f"\N{MINUS SIGN} {word}" for word in STRENGTHS[:0:-1]]
    words += [STRENGTHS[0], *(f"+ {word}" for word in STRENGTHS[1:])]
    bar.set_ticks(list(middles), labels=words, size=8)
    caption = (
        f"{LANGUAGES[language].label}: {kind} correlations. A number stands where the 95% interval "
        "excludes zero; grey is undefined."
    )
    return [picture(figure, f"{language}_correlations_{kind}", caption + _cut(authors, models))]


def _side_by_side(count: int, inches: float) -> tuple[Figure, list[Axes]]:
    figure = Figure((min(_WIDTH, 2.5 + 4 * count), inches), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _name_rows(panels: Sequence[Axes], models: Sequence[str]) -> None:
    for panel in panels:
        panel.set(yticks=[], ylim=(len(models) - 0.5, -0.5))
    panels[0].set_yticks(range(len(models)), [shortened(model, 30) for model in models])


def _legend(figure: Figure, panel: Axes) -> None:
    handles, labels = panel.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)


def _cells(panel: Axes, grid: np.ndarray, **colors: Any) -> QuadMesh:
    """A heat map whose cells stay sharp in a PDF, with its first row on top."""
    panel.yaxis.set_inverted(True)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    edges = (np.arange(size + 1) - 0.5 for size in reversed(grid.shape))
    return panel.pcolormesh(*edges, grid, edgecolors="white", linewidth=0.5, **colors)


def _write(panel: Axes, row: int, column: int, text: str, *, is_dark: bool, size: int = 8) -> None:
    color = "white" if is_dark else "black"
    panel.text(column, row, text, ha="center", va="center", color=color, size=size, in_layout=False)


def _cut(authors: Sequence[str], shown: Sequence[str]) -> str:
    return f" The first {len(shown)} of {len(authors)} authors." * (len(shown) < len(authors))
