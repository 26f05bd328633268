"""Invented prices, and ways to write them down."""

from pathlib import Path

import numpy as np
import pandas as pd

from gansignal.markets import open_prices
from gansignal.settings.data import DataSettings

OHLC = ["Open", "High", "Low", "Close"]


def sound_bars(count=60, freq="B", start="2023-01-02", level=140.0, seed=0, digits=2):
    """Each bar is a short random walk, which begins a little away from the last close."""
    steps = np.random.default_rng(seed).normal(0, 0.001, (count, 12))
    walks = (level * np.exp(steps.cumsum().reshape(steps.shape))).round(digits)
    columns = {"Open": walks[:, 0], "High": walks.max(1), "Low": walks.min(1), "Close": walks[:, -1]}
    times = pd.date_range(start, periods=count, freq=freq, name="time", unit="us")
    return pd.DataFrame(columns, index=pd.DatetimeIndex(times, freq=None))


def with_late_closes(bars, since=0):
    """Yahoo's fault: from bar `since` on, the close is the day's open."""
    return bars.assign(Close=bars["Close"].where(np.arange(len(bars)) < since, bars["Open"]))


def lines(bars, row="{t:%Y-%m-%d},{o},{h},{l},{c}", header="Date,Open,High,Low,Close", number=str):
    """`row` may use t, o, h, l, c, and u for Unix seconds."""
    rows = [
        row.format(t=time, u=int(time.timestamp()), **dict(zip("ohlc", map(number, prices), strict=True)))
        for time, prices in zip(bars.index, bars[OHLC].to_numpy().tolist(), strict=True)
    ]
    return [header, *rows] if header else rows


def save(folder, rows, name="prices.csv", encoding="utf-8", newline="\n"):
    path = folder / name
    path.write_bytes((newline.join(rows) + newline).encode(encoding))
    return path


def read(source, **settings):
    """A frame or a path, as Prices."""
    if isinstance(source, Path):
        return open_prices(DataSettings(data=source, **settings))
    return open_prices(DataSettings(**settings), source)


def multiplied(bars, rows, factor):
    """The bars, with the prices of some rows multiplied."""
    changed = bars.copy()
    changed.iloc[rows, :4] *= factor
    return changed


def assert_close(actual, expected, tolerance=1e-12):
    pd.testing.assert_frame_equal(actual, expected, rtol=tolerance, atol=0, check_freq=False)


def assert_same(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_exact=True, check_freq=False)
