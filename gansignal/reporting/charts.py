"""The charts of the pages."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gansignal.reporting.plotting import MOST_POINTS, Chart, Line, Panel, chart
from gansignal.trading.metrics import drawdown

_COLOURS = 10  # that style.css has
_BENCHMARK = "grey dashed"
_POINTS_IN_A_CHART = 14_000


def _lines(
    x: np.ndarray, curves: Mapping[str, Sequence[float]] | pd.DataFrame, style: str = ""
) -> list[Line]:
    return [
        Line(name, x, np.asarray(y, float), f"colour{i % _COLOURS} {style if len(x) > 1 else 'dots'}")
        for i, (name, y) in enumerate(curves.items())
    ]


def _against_the_last(x: np.ndarray, curves: pd.DataFrame) -> list[Line]:
    *lines, benchmark = _lines(x, curves)
    return [*lines, benchmark._replace(style=_BENCHMARK)]


def equity_chart(equity: pd.DataFrame, currency: str) -> Chart:
    """The last column is buy-and-hold."""
    lines = _against_the_last(equity.index.to_numpy(), equity)
    falls = [line._replace(y=-drawdown(line.y)) for line in lines]
    return chart(Panel(f"Equity ({currency})", lines, 260), Panel(f"Drawdown ({currency})", falls, 120))


def markets_chart(equity: pd.DataFrame, currency: str) -> Chart:
    """A column for each market."""
    panel = Panel(f"Each market's equity ({currency})", _lines(equity.index.to_numpy(), equity, "thin"), 260)
    return chart(panel, most_points=min(MOST_POINTS, max(_POINTS_IN_A_CHART // equity.shape[1], 20)))


def network_chart(votes: pd.DataFrame, losses: Mapping[str, np.ndarray]) -> Chart:
    times, output = votes.index.to_numpy(), votes["generator"].to_numpy()
    vetoed = np.flatnonzero(np.isfinite(output) & (votes["agrees"].to_numpy() == 0))
    vetoed = vetoed[:: 1 + len(vetoed) // (MOST_POINTS // 3)]
    outputs = [
        Line("50: long above", times[[0, -1]], np.full(2, 50), "grey thin"),
        Line("output", times, output, "colour0 thin"),
        Line("vetoed", times[vetoed], output[vetoed], "colour3 dots"),
    ]
    curves = [
        Line(f"{name}'s loss", times[np.isfinite(loss)], loss[np.isfinite(loss)], f"colour{i} thin")
        for i, (name, loss) in enumerate(losses.items(), 1)
    ]
    return chart(
        Panel("The generator's output", outputs, 170),
        Panel("Cross-entropy in each bar's last epoch", curves, 110),
    )


def trade_chart(closes: pd.Series, trades: pd.DataFrame) -> Chart:
    """The price chart for paper."""
    lines = [Line("close", closes.index.to_numpy(), closes.to_numpy(), "grey thin")]
    for name, colour, chosen in [("wins", 2, trades["pnl"] > 0), ("losses", 3, trades["pnl"] <= 0)]:
        ends = trades[chosen].assign(gap=np.nan)
        times = ends[["entry_time", "exit_time", "exit_time"]].to_numpy(closes.index.dtype).ravel()
        prices = ends[["entry_price", "exit_price", "gap"]].to_numpy(float).ravel()
        lines.append(Line(name, times, prices, f"colour{colour} whole"))
    return chart(Panel("Prices, and each trade from its entry to its exit", lines, 240))


def rate_chart(rates: Mapping[str, Sequence[float]]) -> Chart:
    lines = _lines(np.arange(max(map(len, rates.values()))), rates)
    return chart(Panel("Learning rate, starting again at every bar", lines, from_zero=True), x_title="Epoch")


def loss_chart(losses: Mapping[str, np.ndarray]) -> Chart:
    """`losses` are (epochs, training or held out)."""
    epochs = 1 + np.arange(max(map(len, losses.values())))
    panels = [
        Panel(
            f"log10 loss on the {rows}",
            _lines(
                epochs, {name: np.log10(np.maximum(loss[:, part], 1e-300)) for name, loss in losses.items()}
            ),
        )
        for part, rows in enumerate(["training rows", "held-out rows (validation)"])
    ]
    return chart(*panels, x_title="Epoch")


def walk_chart(profits: pd.DataFrame, currency: str) -> Chart:
    """`profits` has a row for each year, and buy-and-hold as its last column."""
    summed = profits.reindex([profits.index[0] - 1, *profits.index], fill_value=0).cumsum(skipna=False)
    lines = _against_the_last(summed.index.to_numpy(), summed)
    return chart(Panel(f"Profit by the end of each year, summed ({currency})", lines, 240))
