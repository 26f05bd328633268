"""Made-up prices and votes."""

from pathlib import Path

import numpy as np
import pandas as pd

from gansignal import Settings
from gansignal.markets import Prices
from gansignal.markets.market import Market

ROOT = Path(__file__).parent.parent
QUICK = {"window": 40, "epochs": 4}
QUICK_FLAGS = ["--window", "40", "--epochs", "4"]


def random_bars(count, seed=0, volatility=0.006, start="2022-01-03", freq="B"):
    """With gaps between a close and the next open."""
    random = np.random.default_rng(seed)
    opening, close = (
        100 * np.exp((volatility * random.standard_normal((count, 2)) * [0.4, 1]).cumsum()).reshape(-1, 2).T
    )
    reach = np.exp(volatility * random.random((2, count)))
    high, low = np.maximum(opening, close) * reach[0], np.minimum(opening, close) / reach[1]
    times = pd.date_range(start, periods=count, freq=freq, name="time")
    return pd.DataFrame({"Open": opening, "High": high, "Low": low, "Close": close}, times).round(4)


def market_of(bars, account=None, **facts):
    """All of a table, or of a list of closes or of (open, high, low, close), as the period."""
    if not isinstance(bars, pd.DataFrame):
        rows = [row if isinstance(row, tuple) else (row,) * 4 for row in bars]
        times = pd.bdate_range("2023-01-02", periods=len(rows), name="time")
        bars = pd.DataFrame(rows, times, ["Open", "High", "Low", "Close"], dtype=float)
    usual = {
        "source": "frame",
        "name": "test",
        "origin": "",
        "currency": None,
        "pip_size": 1.0,
        "close_only": False,
        "repairs": {},
    }
    return Market(Prices(bars=bars, **usual | facts), 0, account)


def quick(**changes):
    return Settings(**QUICK | changes)
