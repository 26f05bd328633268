"""The prices of a study, cut to its period."""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.calendar import bars_per_year
from gansignal.markets.history import Prices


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

    def require_history(self, bars: int) -> None:
        """For a signal whose first vote needs so many `bars`."""
        needed, present = bars + 1, len(self.prices.bars)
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
