"""Draws a rate over training steps, with its intervals, as inline SVG for the report and viewer.

Places across are percentages, so that the drawing fills any width and its text keeps its size. It
needs no style sheet; `.curve .data` may give the marks a color.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from cqbench.reporting.layout import one_line, percent, percent_interval

_HEIGHT, _TOP, _BOTTOM = 250, 12, 205  # pixels
_LEFT, _RIGHT = 16, 93  # percent of the width
_LABEL_GAP = 14  # percent of the width between the labels of two steps
_TICK_SIZES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_MOST_TICKS = 6

_FRAME = Markup(
    '<svg class="curve" width="100%" height="{}" role="group" aria-label="{}" font-size="12" '
    'fill="currentColor">{}<g class="data">{}</g></svg>'
)
_LINE = Markup(
    '<line x1="{:.2f}%" y1="{:.1f}" x2="{:.2f}%" y2="{:.1f}" stroke="currentColor" '
    'stroke-width="{}" opacity="{}"/>'
)
_TEXT = Markup('<text x="{:.2f}%" y="{:.1f}" text-anchor="{}">{}</text>')
_POINT = Markup('<circle cx="{:.2f}%" cy="{:.1f}" r="4"><title>{}</title></circle>')
_LINK = Markup('<a href="{}" aria-label="{}">{}</a>')


class Point(NamedTuple):
    """A checkpoint's rate and its interval, each from 0 to 1."""

    step: float
    value: float
    low: float
    high: float
    model: str
    link: str = ""


def step_text(step: float) -> str:
    return f"{step:,.12g}"


def curve(points: Sequence[Point], description: str, unit: str = "step") -> Markup:
    """One series, of one point or more. `description` is for screen readers."""
    points = sorted(points)
    first, last = points[0].step, points[-1].step
    ticks = _ticks(min(point.low for point in points), max(point.high for point in points))

    def x(step: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * ((step - first) / (last - first) if last > first else 0.5)

    def y(rate: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (rate - ticks[0]) / (ticks[-1] - ticks[0])

    axes = [_TEXT.format((_LEFT + _RIGHT) / 2, _HEIGHT - 6, "middle", unit)]
    for tick in ticks:
        axes.append(_LINE.format(_LEFT - 2, y(tick), _RIGHT + 2, y(tick), 1, 0.15))
        axes.append(_TEXT.format(_LEFT - 3, y(tick) + 4, "end", f"{100 * tick:.4g}%"))
    labelled = -math.inf
    for point in points:
        if point.step == last or labelled + _LABEL_GAP <= x(point.step) <= x(last) - _LABEL_GAP:
            labelled = x(point.step)
            axes.append(_TEXT.format(labelled, _BOTTOM + 20, "middle", step_text(point.step)))

    marks = []
    for before, point in zip([points[0], *points], points, strict=False):
        across, up = x(point.step), y(point.value)
        title = (
            f"{one_line(point.model)}: {percent(point.value)}% "
            f"({percent_interval(point.low, point.high)})"
        )
        dot = _POINT.format(across, up, title)
        marks += [
            _LINE.format(x(before.step), y(before.value), across, up, 1.5, 1),
            _LINE.format(across, y(point.low), across, y(point.high), 5, 0.35),
            _LINK.format(point.link, title, dot) if point.link else dot,
        ]
    return _FRAME.format(_HEIGHT, description, Markup().join(axes), Markup().join(marks))


def _ticks(low: float, high: float) -> list[float]:
    """Two or more round rates that enclose these."""
    size = next((size for size in _TICK_SIZES if high - low <= size * (_MOST_TICKS - 2)), 0.2)
    bottom, top = math.floor(round(low / size, 6)), math.ceil(round(high / size, 6))
    return [size * number for number in range(bottom, max(top, bottom + 1) + 1)]
