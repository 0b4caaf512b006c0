"""Draws the report's figures as PNG and PDF, for `assembly`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.figures import figure_style, saved, shortened
from cqbench.reporting.layout import NOT_ANALYZED, percent
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.scoring.report.console import SCOPE
from cqbench.scoring.report.contents import RATE_LABELS, Page, is_analyzed
from cqbench.scoring.report.leaderboard import absence

_COLORS = {"all": "#1c2430"} | {name: language.color for name, language in LANGUAGES.items()}
_MUTED = "#667085"
_MODELS_SHOWN = 40
_NAME_LENGTH = 44


def figure_files(pages: list[Page]) -> dict[str, bytes]:
    models = [row["model"] for row in pages[0].standings[:_MODELS_SHOWN]]
    with figure_style():
        return {
            **saved(_quality_rates(pages, models), "quality_rates"),
            **saved(_odc_heatmap(pages, models), "odc_heatmap"),
        }


def _panels(title: str, count: int, row_inches: float, page: Page) -> tuple[Figure, list[Axes]]:
    """Side by side, each with a row for each model."""
    shown = page.standings[:_MODELS_SHOWN]
    figure = Figure((max(11, 2 + 2.9 * count), 2.1 + row_inches * len(shown)), layout="constrained")
    if len(shown) < len(page.standings):
        title += f" (the first {len(shown)} of {len(page.standings)} models)"
    figure.suptitle(title, x=0.01, ha="left", fontsize=12, fontweight="bold")
    figure.supxlabel(SCOPE, fontsize=8, color=_MUTED)
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    any_ranked = any(row["rank"] for row in shown)
    labels = [
        shortened(row["model"], _NAME_LENGTH)
        + (" (filler)" if row["filler"] else " (not ranked)" * (any_ranked and not row["rank"]))
        for row in shown
    ]
    for panel in panels:
        panel.set_yticks([])
        panel.set_ylim(len(shown) - 0.5, -0.5)
    panels[0].set_yticks(range(len(shown)), labels)
    return figure, panels


def _say_missing(panel: Axes, row: int, reason: str) -> None:
    across = panel.get_yaxis_transform()
    panel.text(0.5, row, reason, transform=across, ha="center", va="center", color=_MUTED)


def _quality_rates(pages: list[Page], models: list[str]) -> Figure:
    title = "Quality rates, with 95% intervals"
    rates = pages[0].rates
    figure, panels = _panels(title, len(rates), 0.2 + 0.07 * len(pages), pages[0])
    for panel, rate in zip(panels, rates, strict=True):
        panel.set(title=RATE_LABELS[rate], xlim=(-0.04, 1.04))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(axis="x", color="#e4e7ec")
        for place, row in enumerate(pages[0].standings[: len(models)]):
            if place % 2 == 0:
                panel.axhspan(place - 0.5, place + 0.5, color="#f5f6f8", zorder=0)
            if reason := absence(row, rate):
                _say_missing(panel, place, reason)
        for number, page in enumerate(pages):
            rows = [r for r in page.standings if r["model"] in models and r[rate] is not None]
            offset = 0.2 * (number - (len(pages) - 1) / 2)
            places = [models.index(row["model"]) + offset for row in rows]
            low, value, high = ([row[rate + end] for row in rows] for end in ("_lo", "", "_hi"))
            color = _COLORS[page.language]
            panel.hlines(places, low, high, color=color, linewidth=1.2)
            panel.plot(value, places, "osD^"[number], color=color, markersize=4, label=page.label)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="upper right", ncols=len(pages), frameon=False)
    return figure


def _odc_heatmap(pages: list[Page], models: list[str]) -> Figure:
    title = "Tasks with a defect of each ODC type, in percent"
    figure, panels = _panels(title, len(pages), 0.3, pages[0])
    grids = [
        np.array([[page.odc[model].get(odc) for odc in ODC_HEADINGS] for model in models], float)
        for page in pages
    ]
    largest = np.nan_to_num(grids).max() or 1
    for panel, page, grid in zip(panels, pages, grids, strict=True):
        panel.imshow(grid, cmap="Oranges", vmin=0, vmax=largest, aspect="auto")
        panel.set_title(page.label)
        panel.set_xticks(range(len(ODC_HEADINGS)), ODC_HEADINGS.values(), rotation=35, ha="right")
        standings = {row["model"]: row for row in page.standings}
        for place, model in enumerate(models):
            if model not in standings or not is_analyzed(standings[model]):
                _say_missing(panel, place, NOT_ANALYZED if model in standings else "no tasks")
                continue
            for column, value in enumerate(grid[place]):
                color = "white" if value > 0.6 * largest else "black"
                centered = {"ha": "center", "va": "center", "in_layout": False}
                panel.text(column, place, percent(value), None, color=color, size=8, **centered)
    return figure
