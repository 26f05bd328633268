"""A sweep's report.html. Box plots and heatmaps are plain HTML, which stays quick for hundreds of rows."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.reporting import formats, market_notes, verdict_report
from gansignal.reporting import sweep_commands as commands
from gansignal.reporting import sweep_tables as tables
from gansignal.reporting import sweep_wording as wording
from gansignal.reporting.formats import Table
from gansignal.reporting.page import render
from gansignal.study.sweep.ranking import median
from gansignal.study.sweep.result import SweepResult
from gansignal.verdict.evidence import ABSENT

_UNFOLDED, _ON_PAGE, _BY_YEAR, _BY_MARKET = 20, 500, 50, 50  # rows of the ranking
_FIGURES = {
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


class BoxPlot(NamedTuple):
    """Of one figure, with a box for each row."""

    title: str
    low: str
    high: str
    zero: float  # its place on the scale
    boxes: list[Box]


def page(result: SweepResult) -> str:
    grid, trials = result.grid, result.leading.trials[:_ON_PAGE]
    rows, columns = tables.ranked_rows(result, trials), tables.columns_for(result)
    return render(
        "sweep.html",
        title=market_notes.headline(result.period.markets),
        size=grid.describe(),
        bad_news=wording.bad_news(result),
        answers=wording.answers(result),
        scope=wording.scope(result),
        verdict=verdict_report.page_part(result.verdict),
        ranking=Table.of(columns, rows[:_UNFOLDED] + tables.control_rows(result)),
        first_control=len(rows[:_UNFOLDED]),
        others=Table.of(columns, rows[_UNFOLDED:]),
        legend=wording.ranking_legend(result, len(rows)),
        has_deaf_seeds=any(column.key == "deaf_seeds" for column in columns),
        notes=wording.notes(result),
        forward=_forward_section(result),
        scenarios=_scenario_section(result),
        markets=_market_section(result),
        box_plots=_box_plots(result.ranking.loc[trials]) if len(grid.seeds) > 1 else [],
        heatmaps=_axis_heatmaps(result),
        years=_year_section(result),
        rows=rows,
        vote_command=commands.best_vote_command(result) if wording.is_worth_following(result) else None,
        settings={name: value for name, value in commands.config(result).items() if name != "vary"},
        command=commands.sweep_command(result),
    )


def _forward_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.forward:
        return None
    return {
        "period": market_notes.headline(result.forward.period.markets),
        "table": tables.forward_table(result),
        "answers": verdict_report.answers(result.forward.verdict, held_out=True),
        "verdict": verdict_report.page_part(result.forward.verdict, held_out=True),
    }


def _scenario_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.has_scenarios:
        return None
    judged = [scenario for scenario in result.scenarios if scenario.verdict]
    return {
        "table": tables.scenario_table(
            result, result.scenarios if len(result.scenarios) <= _ON_PAGE else judged
        ),
        "count": len(result.scenarios),
        "judged": len(judged),
        "others": [
            {
                "label": scenario.label,
                "answers": verdict_report.answers(scenario.verdict),
                "ranking": Table.of(
                    tables.columns_for(result), tables.ranked_rows(result, scenario.trials[:_UNFOLDED])
                ),
            }
            for scenario in judged
            if scenario.verdict and scenario is not result.leading
        ],
    }


def _market_section(result: SweepResult) -> dict[str, Any] | None:
    if result.by_market is None:
        return None
    from gansignal.reporting.charts import equity_chart  # matplotlib, which most of this page does without

    equity = result.equity
    return {
        "best": result.label(result.best),
        "heatmaps": _market_heatmaps(result),
        "table": tables.market_table(result),
        "chart": None if equity is None else equity_chart(equity, formats.currency(result.markets)),
    }


def _year_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.years:
        return None
    from gansignal.reporting.charts import walk_chart

    trials, walk = result.leading.trials[:_BY_YEAR], result.years.walk_forward

    def by_year(figures: pd.DataFrame, write: formats.Format) -> list[Table]:
        rows = [[result.label(trial), *map(write, figures.loc[trial])] for trial in trials]
        return _in_parts(Table(["Setting", *map(str, figures.columns)], rows))

    lines = {"net_profit": "walk-forward", "median_setting": "median setting", "buy_and_hold": "buy-and-hold"}
    return {
        "sentence": wording.walk_sentence(result),
        "chart": None
        if walk.empty
        else walk_chart(walk[list(lines)].rename(columns=lines), formats.currency(result.markets)),
        "walk": tables.walk_table(result),
        "profit": by_year(result.years.net_profit, tables.money(result)),
        "recovery": by_year(result.years.recovery_factor, formats.ratio),
    }


def _box_plots(rows: pd.DataFrame) -> list[BoxPlot]:
    """A row with a diverged seed has no box: its lower end would be a figure that nothing earned."""
    diverged = np.isneginf(rows["return_pct_min"].to_numpy())
    plots = []
    for name, (title, write) in _FIGURES.items():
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
        plots.append(BoxPlot(title, write(low), write(high), round(-scale * low, 1), boxes))
    return plots


def _axis_heatmaps(result: SweepResult) -> list[tuple[str, Table]]:
    """For each pair of axes, the median row of those in each cell."""
    grid, trials = result.grid, result.leading.trials
    pairs = list(itertools.combinations([name for name in grid.choice_axes if len(grid.axes[name]) > 1], 2))
    side = min(_MOST_VALUES, int((_MOST_CELLS / max(len(pairs) * len(_FIGURES), 1)) ** 0.5))
    figures = result.ranking.loc[trials, list(_FIGURES)].to_numpy()
    maps = []
    for down, across in pairs:
        row_labels, row_of = grid.axis(down).pooled(side)
        column_labels, column_of = grid.axis(across).pooled(min(side, _MOST_COLUMNS))
        cells = np.full((len(_FIGURES), len(row_labels), len(column_labels)), np.nan)
        trials_by_cell = pd.Series(trials).groupby([row_of[trials], column_of[trials]]).indices
        for (row, column), alike in trials_by_cell.items():
            if ABSENT not in (row, column):
                cells[:, row, column] = median(figures[alike].T)
        for (title, write), values in zip(_FIGURES.values(), cells, strict=True):
            table = (
                pd.DataFrame(values, row_labels, column_labels).dropna(how="all").dropna(how="all", axis=1)
            )
            if min(table.shape) > 1:  # two axes may apply to different signals
                maps.append((title, Table.heatmap(table, f"{down} \\ {across}", write)))
    return maps


def _market_heatmaps(result: SweepResult) -> list[Table]:
    """The return of each of the best settings in each market."""
    assert result.by_market is not None
    trials = result.leading.trials[: max(1, min(_BY_MARKET, _MOST_CELLS // len(result.markets)))]
    rows = result.by_market.loc[trials]
    returns = rows["return_pct"].mask(rows["status"] == "diverged", -np.inf).to_numpy()
    symbols = rows["symbol"].iloc[: len(result.markets)]
    table = pd.DataFrame(returns.reshape(len(trials), -1), list(map(result.label, trials)), symbols)
    return _in_parts(Table.heatmap(table, "Setting", formats.signed_percent))


def _in_parts(table: Table) -> list[Table]:
    """A wide table as several that fit a sheet of paper, each with the rows' names."""
    others = np.arange(1, len(table.labels))

    def cut(rows: list[list[str]], columns: np.ndarray) -> list[list[str]]:
        return [[row[i] for i in (0, *columns)] for row in rows]

    return [
        Table(
            cut([table.labels], columns)[0],
            cut(table.rows, columns),
            table.shades and cut(table.shades, columns),
        )
        for columns in np.array_split(others, math.ceil(len(others) / _MOST_COLUMNS))
    ]
