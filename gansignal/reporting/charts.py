"""Static charts, as SVG in data addresses."""

import base64
import contextlib
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.figure import Figure

BLUE, RED, GREY = "#1f66b0", "#c8442f", "#6b7280"
_PALETTE = [BLUE, "#e08a1e", "#2a9058", RED, "#8759b8", "#8c564b", "#d665ae", "#17a2b8", "#a3a117", "#1b2a4e"]
_MOST_POINTS = 1200
_ROUND = [1, 2, 5, 10]
_WIDTH, _LEFT, _RIGHT, _BELOW, _ABOVE = 10, 0.85, 1.5, 0.5, 0.3  # inches

_STYLE: Any = {
    "axes.edgecolor": "#c3c8d0",
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place spares matplotlib a pass over every tick
    "axes.xmargin": 0.01,
    "font.family": "sans-serif",
    "font.size": 9,
    "grid.color": "#eceef2",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "gansignal",
    "text.parse_math": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@contextlib.contextmanager
def _panels(heights: Mapping[str, float]) -> Iterator[Any]:
    """Titled panels, one above another, with their heights in inches."""
    with matplotlib.rc_context(_STYLE):
        total = sum(heights.values()) + _BELOW + _ABOVE
        figure = Figure((_WIDTH, total))
        margins = {
            "left": _LEFT / _WIDTH,
            "right": 1 - _RIGHT / _WIDTH,
            "bottom": _BELOW / total,
            "top": 1 - _ABOVE / total,
        }
        grid = margins | {"height_ratios": list(heights.values()), "hspace": 0.22}
        axes = figure.subplots(len(heights), sharex=True, squeeze=False, gridspec_kw=grid)[:, 0]
        for panel, title in zip(axes, heights, strict=True):
            panel.set_title(title)
            panel.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=_ROUND))
        yield axes


def _address(*with_legends: Any) -> str:
    for panel in with_legends:
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1.04))
    picture = io.BytesIO()
    panel.figure.savefig(picture, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def _date_axis(panel: Any) -> None:
    locator = dates.AutoDateLocator(minticks=3, maxticks=8)
    panel.xaxis.set_major_locator(locator)
    panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def outline(values: np.ndarray, most: int = _MOST_POINTS) -> np.ndarray:
    """The places that keep a long line's shape: its ends, and each stretch's lowest and highest."""
    if len(values) <= most:
        return np.arange(len(values))
    stretch = -(-2 * len(values) // most)
    rows = np.pad(values, (0, -len(values) % stretch), "edge").reshape(-1, stretch)
    starts = stretch * np.arange(len(rows))
    return np.unique([0, *starts + rows.argmin(axis=1), *starts + rows.argmax(axis=1), len(values) - 1])


def _line(panel: Any, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
    shown = outline(y)
    panel.plot(x[shown], y[shown], **style)


def _styles(names: Sequence[str], benchmark: str = "") -> dict[str, dict[str, Any]]:
    styles: dict[str, Any] = {name: {"color": _PALETTE[i % len(_PALETTE)]} for i, name in enumerate(names)}
    return styles | {benchmark: {"color": GREY, "linestyle": "--"}}


def equity_chart(equity: pd.DataFrame, falls: np.ndarray, currency: str) -> str:
    """The last column is buy-and-hold."""
    styles, times = _styles(equity.columns, equity.columns[-1]), equity.index.to_numpy()
    with _panels({f"Equity ({currency})": 2.9, f"Drawdown ({currency})": 1.4}) as (upper, lower):
        for name, fall in zip(equity, falls, strict=True):
            _line(upper, times, equity[name].to_numpy(), label=name, **styles[name])
            _line(lower, times, -fall, **styles[name])
        for panel in (upper, lower):
            panel.yaxis.set_major_formatter("{x:z,.10g}")
        _date_axis(lower)
        return _address(upper)


def network_chart(votes: pd.DataFrame, losses: np.ndarray) -> str:
    times, output = votes.index.to_numpy(), votes["generator"].to_numpy()
    vetoed = np.flatnonzero(np.isfinite(output) & (votes["agrees"].to_numpy() == 0))
    vetoed = vetoed[:: 1 + len(vetoed) // (_MOST_POINTS // 3)]
    with _panels({"The generator's output": 2.0, "Cross-entropy in each bar's last epoch": 1.3}) as (
        upper,
        lower,
    ):
        upper.axhline(50, color="black", linewidth=0.8, label="50: long above")
        _line(upper, times, output, color=BLUE, linewidth=0.9, label="output")
        upper.plot(times[vetoed], output[vetoed], "x", color=RED, markersize=4.5, label="vetoed")
        for name, loss, colour in zip(("generator", "discriminator"), losses, _PALETTE, strict=False):
            trained = np.isfinite(loss)
            _line(lower, times[trained], loss[trained], color=colour, linewidth=0.9, label=name)
        _date_axis(lower)
        return _address(upper, lower)


def rate_chart(rates: Mapping[str, Sequence[float]]) -> str:
    styles = _styles(list(rates))
    with _panels({"Learning rate by epoch, starting again at every bar": 1.2 + 0.1 * len(rates)}) as (panel,):
        for name, curve in rates.items():
            panel.plot(curve, marker="." if len(curve) <= 50 else "", label=name, **styles[name])
        panel.set_ylim(bottom=0)
        panel.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=_ROUND))
        return _address(panel)


def loss_chart(losses: Mapping[str, np.ndarray]) -> str:
    """`losses` are (epochs, training or held out)."""
    styles = _styles(list(losses))
    with _panels(
        {"log10 loss on the training rows": 2.6, "log10 loss on the held-out rows (validation)": 2.6}
    ) as panels:
        for name, loss in losses.items():
            for panel, curve in zip(panels, np.log10(np.maximum(loss, 1e-300)).T, strict=True):
                _line(
                    panel,
                    np.arange(1, len(curve) + 1),
                    curve,
                    marker="." * (len(curve) < 20),
                    label=name,
                    **styles[name],
                )
        panels[1].set_xlabel("Epoch")
        panels[1].xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=_ROUND))
        return _address(panels[0])


def walk_chart(profits: pd.DataFrame, currency: str) -> str:
    """`profits` has a row for each year, and buy-and-hold as its last column."""
    styles = _styles(profits.columns, profits.columns[-1])
    with _panels({f"Profit by the end of each year, summed ({currency})": 2.6}) as (panel,):
        for name, profit in profits.items():
            panel.plot(
                [profits.index[0] - 1, *profits.index],
                [0, *profit.cumsum()],
                marker=".",
                label=name,
                **styles[name],
            )
        panel.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=_ROUND))
        panel.xaxis.set_major_formatter("{x:.0f}")
        panel.yaxis.set_major_formatter("{x:z,.10g}")
        return _address(panel)
