"""A sweep's box plots and heatmaps, drawn in HTML, which stays quick and legible for hundreds of rows."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.reporting import formats
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.ranking import QUANTILES, quantile

FIGURES = {
    "return_pct": ("Profit, in percent of the cash", formats.signed_percent),
    "recovery_factor": ("Recovery factor", formats.ratio),
}
_MOST_VALUES = 20  # on a heatmap's side
_MOST_CELLS = 40_000  # in all heatmaps together


class Spread(NamedTuple):
    """One figure's box plots. Places are in percent of a scale that all rows share."""

    title: str
    low: str
    high: str
    zero: float
    boxes: list[tuple[np.ndarray, str]]  # the five quantiles' places, and their values in words


class Heatmap(NamedTuple):
    title: str
    corner: str
    columns: list[str]
    rows: dict[str, list[tuple[str, str]]]  # each cell's text and colour


def spreads(rows: list[dict[str, Any]]) -> list[Spread]:
    found = []
    for name, (title, write) in FIGURES.items():
        keys = [f"{name}_{label}".removesuffix("_median") for label in QUANTILES]
        values = np.array([[row[key] for key in keys] for row in rows])
        finite = values[np.isfinite(values)]
        low, high = finite.min(initial=0), finite.max(initial=0)
        places = (100 * (np.clip(values, low, high) - low) / (high - low or 1)).round(1)
        words = [
            ", ".join(f"{label} {write(value)}" for label, value in zip(QUANTILES, row, strict=True))
            for row in values
        ]
        zero = round(-100 * low / (high - low or 1), 1)
        found.append(Spread(title, write(low), write(high), zero, list(zip(places, words, strict=True))))
    return found


def heatmaps(grid: Grid, ranking: pd.DataFrame) -> list[Heatmap]:
    """For each pair of axes, the median of the medians of the settings in each cell."""
    pairs = list(itertools.combinations([name for name, values in grid.axes.items() if len(values) > 1], 2))
    side = min(_MOST_VALUES, int((_MOST_CELLS / max(len(pairs) * len(FIGURES), 1)) ** 0.5))
    figures = ranking[list(FIGURES)].sort_index().to_numpy()
    found = []
    for down, across in pairs:
        (row_labels, row_of), (column_labels, column_of) = grid.pooled(down, side), grid.pooled(across, side)
        cells = np.full((len(FIGURES), len(row_labels), len(column_labels)), np.nan)
        for (row, column), own in pd.Series(row_of).groupby([row_of, column_of]).indices.items():
            cells[:, row, column] = quantile(figures[own].T, 0.5)
        for (title, write), values in zip(FIGURES.values(), cells, strict=True):
            scale = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
            rows = [[(write(value), _colour(value / scale)) for value in row] for row in values]
            found.append(
                Heatmap(title, f"{down} \\ {across}", column_labels, dict(zip(row_labels, rows, strict=True)))
            )
    return found


def _colour(share: float) -> str:
    """Blue for gains and orange for losses, which colour-blind readers can tell apart too."""
    if np.isnan(share):
        return "none"
    return f"{'#1f66b0' if share > 0 else '#e0701e'}{round(150 * min(abs(share), 1)):02x}"
