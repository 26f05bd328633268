"""The prices of a study, cut to its period."""

import dataclasses
import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.prices import Prices, open_prices, prices_from_frame
from gansignal.settings import Settings, TradingSettings
from gansignal.settings.model import MIN_SAMPLES
from gansignal.trading.metrics import bars_per_year
from gansignal.trading.terms import Terms, terms_for

DEFAULT_START, DEFAULT_END = datetime.date(2023, 1, 1), datetime.date(2023, 12, 31)


@dataclasses.dataclass(frozen=True)
class Market:
    prices: Prices  # nothing after the period
    first: int  # the period's first bar; earlier ones are history

    @cached_property
    def bars(self) -> pd.DataFrame:
        return self.prices.bars.iloc[self.first :]

    @cached_property
    def ohlc(self) -> np.ndarray:
        return self.bars.to_numpy()

    @cached_property
    def yearly_bars(self) -> float:
        return bars_per_year(self.prices.bars.index)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.bars.index

    def terms(self, settings: TradingSettings) -> Terms:
        return terms_for(settings, self.prices, self.ohlc[:, 3])

    def require_history(self, lags: int) -> None:
        needed, present = lags + MIN_SAMPLES + 2, len(self.prices.bars)
        if present < needed:
            raise InputError(
                f"Too little history: {self.prices.name} has {present} bars up to {self.times[-1]:%Y-%m-%d}, "
                f"and the first vote can be traded on bar {needed}. Use more prices, or a later end."
            )

    def describe(self) -> dict[str, Any]:
        prices = self.prices
        return {
            "source": prices.source,
            "name": prices.name,
            "origin": prices.origin,
            "currency": prices.currency,
            "close_only": prices.close_only,
            "first_bar": self.times[0].isoformat(),
            "last_bar": self.times[-1].isoformat(),
            "bars": len(self.times),
            "history_bars": self.first,
            "checksum": prices.checksum,
            "repairs": prices.repairs,
        }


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
    market = Market(dataclasses.replace(prices, bars=prices.bars.iloc[:stop]), first)
    market.require_history(settings.lags)
    return market
