"""A sweep's box plots and heatmaps, drawn in HTML, which stays quick and legible for hundreds of rows."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.reporting import formats
from gansignal.reporting.formats import Table
from gansignal.reporting.sweep_tables import label
from gansignal.study.sweeping.grid import ABSENT
from gansignal.study.sweeping.ranking import median
from gansignal.study.sweeping.result import SweepResult
from gansignal.study.sweeping.scenarios import choice_axes

FIGURES = {
    "return_pct": ("Profit, in percent of the cash", formats.signed_percent),
    "recovery_factor": ("Recovery factor", formats.ratio),
}
_MARKS = {"_min": "worst", "_q1": "lower quartile", "": "its row", "_q3": "upper quartile", "_max": "best"}
_MOST_VALUES = 20  # on a heatmap's side
_MOST_CELLS = 40_000  # in all heatmaps together
_MOST_COLUMNS = 11  # that a sheet of paper takes


class Box(NamedTuple):
    places: np.ndarray | None  # of `_MARKS`, in percent of a scale that all rows share
    words: str  # their values, or why there is no box


class Spread(NamedTuple):
    """One figure's box plots."""

    title: str
    low: str
    high: str
    zero: float
    boxes: list[Box]


def spreads(rows: pd.DataFrame) -> list[Spread]:
    """A row with a diverged seed has no box: its lower end would be a figure that nothing earned."""
    diverged = np.isneginf(rows["return_pct_min"].to_numpy())
    plots = []
    for name, (title, write) in FIGURES.items():
        values = rows[[name + suffix for suffix in _MARKS]].to_numpy()
        drawn = ~diverged & np.isfinite(values).all(axis=1)
        low, high = values[drawn].min(initial=0), values[drawn].max(initial=0)
        scale = 100 / (high - low or 1)
        boxes = [
            Box(
                (scale * (row - low)).round(1),
                ", ".join(map("{} {}".format, _MARKS.values(), map(write, row))),
            )
            if is_drawn
            else Box(None, "training diverged" if has_diverged else "no drawdown")
            for row, is_drawn, has_diverged in zip(values, drawn, diverged, strict=True)
        ]
        plots.append(Spread(title, write(low), write(high), round(-scale * low, 1), boxes))
    return plots


def axis_heatmaps(result: SweepResult) -> list[tuple[str, Table]]:
    """For each pair of axes, the median row of those in each cell."""
    grid, trials = result.grid, result.leading.trials
    pairs = list(itertools.combinations([name for name in choice_axes(grid) if len(grid.axes[name]) > 1], 2))
    side = min(_MOST_VALUES, int((_MOST_CELLS / max(len(pairs) * len(FIGURES), 1)) ** 0.5))
    figures = result.ranking.loc[trials, list(FIGURES)].to_numpy()
    maps = []
    for down, across in pairs:
        row_labels, row_of = grid.pooled(down, side)
        column_labels, column_of = grid.pooled(across, min(side, _MOST_COLUMNS))
        cells = np.full((len(FIGURES), len(row_labels), len(column_labels)), np.nan)
        for (row, column), alike in (
            pd.Series(trials).groupby([row_of[trials], column_of[trials]]).indices.items()
        ):
            if ABSENT not in (row, column):
                cells[:, row, column] = median(figures[alike].T)
        for (title, write), values in zip(FIGURES.values(), cells, strict=True):
            table = (
                pd.DataFrame(values, row_labels, column_labels).dropna(how="all").dropna(how="all", axis=1)
            )
            if min(table.shape) > 1:  # two axes may apply to different signals
                maps.append((title, Table.heatmap(table, f"{down} \\ {across}", write)))
    return maps


def market_heatmaps(result: SweepResult, most: int) -> list[Table]:
    """The return of each of the best settings in each market."""
    assert result.by_market is not None
    trials = result.leading.trials[: max(1, min(most, _MOST_CELLS // len(result.markets)))]
    rows = result.by_market.loc[trials]
    returns = (
        rows["return_pct"].mask(rows["status"] == "diverged", -np.inf).to_numpy().reshape(len(trials), -1)
    )
    table = pd.DataFrame(
        returns, [label(result, trial) for trial in trials], rows["symbol"].iloc[: len(result.markets)]
    )
    return in_parts(Table.heatmap(table, "Setting", formats.signed_percent))


def in_parts(table: Table) -> list[Table]:
    """A wide table as several that fit a sheet of paper, each with the rows' names."""
    others = np.arange(1, len(table.labels))
    parts = []
    for columns in np.array_split(others, -(-len(others) // _MOST_COLUMNS)):
        labels, *rows = ([row[i] for i in (0, *columns)] for row in [table.labels, *table.rows])
        parts.append(
            Table(labels, rows, table.shades and [[row[i] for i in (0, *columns)] for row in table.shades])
        )
    return parts
