"""From the settings, or the caller's own frames, to markets."""

import dataclasses
import datetime

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.calendar import bars_per_year
from gansignal.markets.market import Market
from gansignal.markets.sources import open_prices, prices_from_frame
from gansignal.settings import Settings

DEFAULT_START, DEFAULT_END = datetime.date(2023, 1, 1), datetime.date(2023, 12, 31)


def open_markets(frames: pd.DataFrame | None, settings: Settings, *, to_latest: bool = False) -> list[Market]:
    return [open_market(frames, settings, to_latest=to_latest)]


def open_market(frame: pd.DataFrame | None, settings: Settings, *, to_latest: bool = False) -> Market:
    """The caller's own prices, or else those that the settings name."""
    prices = open_prices(settings) if frame is None else prices_from_frame(frame, settings)
    start, end = settings.start, settings.end
    # Yahoo keeps intraday bars for too short a time to reach the default year.
    if prices.source == "ecb" or (prices.source == "yahoo" and bars_per_year(prices.bars.index) < 400):
        if start is None and (end or DEFAULT_END) >= DEFAULT_START:
            start = DEFAULT_START
        if end is None and not to_latest and start and start <= DEFAULT_END:
            end = DEFAULT_END

    times = prices.bars.index
    days = times.to_numpy().astype("datetime64[D]")
    first = int(days.searchsorted(np.datetime64(start))) if start else 0
    stop = int(days.searchsorted(np.datetime64(end), side="right")) if end else len(times)
    if stop - first < 2:
        raise InputError(
            f"The period from {start or 'the first bar'} to {end or 'the last bar'} "
            f"{'has one bar only' if stop > first else 'is empty'}: {prices.name} runs from "
            f"{times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}. Set --start and --end within that."
        )
    return Market(dataclasses.replace(prices, bars=prices.bars.iloc[:stop]), first)
