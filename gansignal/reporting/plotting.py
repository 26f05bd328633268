"""Lines placed on shared axes, for the `chart` macro to draw.

Only the lines are SVG. Titles, ticks and legends are the page's own text, so a chart fits a phone, a sheet
of paper and either theme.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates, ticker

MOST_POINTS = 1200
GRID = 2000  # the SVG's units on each side
_ROUND = [1, 2, 5, 10]


class Line(NamedTuple):
    name: str  # for the legend; none if empty
    x: np.ndarray  # numbers or times
    y: np.ndarray  # with a gap wherever it is not finite
    style: str  # classes of style.css: a colour, and perhaps dashed, thin, dots, or whole (never thinned)


class Panel(NamedTuple):
    title: str
    lines: Sequence[Line]
    height: int = 200  # in pixels
    from_zero: bool = False


class AxisTick(NamedTuple):
    place: float  # in percent, from the left or the top
    text: str


class DrawnPanel(NamedTuple):
    title: str
    height: int
    ticks: list[AxisTick]
    paths: list[tuple[Line, str]]


class Chart(NamedTuple):
    panels: list[DrawnPanel]
    ticks: list[AxisTick]
    legend: dict[str, str]  # each name's style
    label_width: int  # in characters
    x_title: str


def chart(*panels: Panel, x_title: str = "", most_points: int = MOST_POINTS) -> Chart:
    """Panels one above another. An x axis of numbers has whole ones."""
    lines = [line for panel in panels for line in panel.lines]
    dated = lines[0].x.dtype.kind == "M"
    left, right = _extent([_numeric(line.x) for line in lines], margin=0.01)
    drawn = [_drawn(panel, left, right, most_points) for panel in panels]
    return Chart(
        drawn,
        _ticks(*(_dates if dated else _whole_numbers)(left, right), left, right),
        {line.name: line.style for line in lines if line.name},
        max(len(tick.text) for panel in drawn for tick in panel.ticks),
        x_title,
    )


def outline(values: np.ndarray, most: int = MOST_POINTS) -> np.ndarray:
    """The indices that keep a long line's shape: its ends, and each stretch's lowest and highest."""
    if len(values) <= most:
        return np.arange(len(values))
    stretch = -(-2 * len(values) // most)
    rows = np.pad(values, (0, -len(values) % stretch), "edge").reshape(-1, stretch)
    starts = stretch * np.arange(len(rows))
    return np.unique([0, *starts + rows.argmin(axis=1), *starts + rows.argmax(axis=1), len(values) - 1])


def _drawn(panel: Panel, left: float, right: float, most_points: int) -> DrawnPanel:
    bottom, top = _extent([*(line.y for line in panel.lines), np.zeros(int(panel.from_zero))], margin=0.04)
    levels = ticker.MaxNLocator(max(3, panel.height // 45), steps=_ROUND).tick_values(bottom, top)
    paths = []
    for line in panel.lines:
        shown = outline(line.y, most_points) if "whole" not in line.style else slice(None)
        x, y = (_numeric(line.x[shown]) - left) / (right - left), (top - line.y[shown]) / (top - bottom)
        paths.append((line, _path(GRID * x, GRID * y, joined="dots" not in line.style)))
    labels = [f"{round(level, 12):z,.10g}" for level in levels]
    return DrawnPanel(panel.title, panel.height, _ticks(levels, labels, top, bottom), paths)


def _path(x: np.ndarray, y: np.ndarray, joined: bool) -> str:
    """A stretch begins with a line of no length, which shows as a dot if nothing follows it."""
    finite = np.isfinite(y)
    continues = np.concatenate([[False], finite[:-1]])[finite] & joined
    points = zip(x[finite].round().astype(int).tolist(), y[finite].round().astype(int).tolist(), strict=True)
    return "".join(f"L{x} {y}" if on else f"M{x} {y}h0" for (x, y), on in zip(points, continues, strict=True))


def _extent(arrays: Sequence[np.ndarray], margin: float) -> tuple[float, float]:
    values = np.concatenate(arrays)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    room = margin * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) / 1000, 1)
    return low - room, high + room


def _numeric(x: np.ndarray) -> np.ndarray:
    return dates.date2num(x) if x.dtype.kind == "M" else x


def _dates(left: float, right: float) -> tuple[Any, list[str]]:
    locator = dates.AutoDateLocator(minticks=2, maxticks=7)
    places = locator.tick_values(dates.num2date(left), dates.num2date(right))
    return places, dates.ConciseDateFormatter(locator).format_ticks(places)


def _whole_numbers(left: float, right: float) -> tuple[Any, list[str]]:
    places = ticker.MaxNLocator(6, integer=True, steps=_ROUND, min_n_ticks=1).tick_values(left, right)
    return places, [f"{place:z.0f}" for place in places]


def _ticks(values: Any, labels: list[str], start: float, end: float) -> list[AxisTick]:
    places = (round(100 * float((value - start) / (end - start)), 2) for value in values)
    return [AxisTick(place, label) for place, label in zip(places, labels, strict=True) if 0 <= place <= 100]
