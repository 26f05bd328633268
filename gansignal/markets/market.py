"""The prices of a study, cut to its period, with what it costs to trade them."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.calendar import bars_per_year
from gansignal.markets.conversion import Conversion, conversion_for
from gansignal.markets.instruments import Instrument, instrument_of
from gansignal.markets.prices import Prices
from gansignal.markets.quotes import has_ask, quotes_of

COMMON_CURRENCY = "USD"


@dataclasses.dataclass(frozen=True)
class Market:
    prices: Prices  # nothing after the period
    first: int  # the period's first bar; earlier ones are history
    account: str | None = None  # its currency; None counts in that of the prices

    @cached_property
    def bars(self) -> pd.DataFrame:
        return self.prices.bars.iloc[self.first :]

    @cached_property
    def yearly_bars(self) -> float:
        return bars_per_year(self.prices.bars.index)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.bars.index

    @cached_property
    def instrument(self) -> Instrument:
        return instrument_of(self.prices)

    @property
    def currency(self) -> str | None:
        """The account's, in which all money is counted."""
        return self.account or self.instrument.quote

    @cached_property
    def conversion(self) -> Conversion:
        return conversion_for(self.prices.name, self.instrument, self.account)

    @cached_property
    def has_ask(self) -> bool:
        return has_ask(self.prices)

    @cached_property
    def quotes(self) -> np.ndarray:
        """A `Quote` for each bar of the period."""
        return quotes_of(self.prices, self.first, self.instrument, self.conversion)

    @cached_property
    def first_close(self) -> tuple[float, float]:
        """As a price, and in the account's currency."""
        quote = self.quotes[0]
        return float(quote["close"]), float(quote["close"] * quote["close_rate"])

    @cached_property
    def close_range(self) -> tuple[float, float]:
        return float(self.bars["Close"].min()), float(self.bars["Close"].max())

    def cut(self, first: int, stop: int | None = None) -> "Market":
        """The same market over these bars of its period. Earlier ones become history."""
        first, stop, _ = slice(first, stop).indices(len(self.times))
        part = Market(self.prices.until(self.first + stop), self.first + first, self.account)
        if "adjustment" not in self.prices.extras:  # which would change the part's scale
            vars(part).update(quotes=self.quotes[first:stop], has_ask=self.has_ask)
        return part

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
            "currency": self.currency,
            "quote_currency": prices.currency,
            "close_only": prices.close_only,
            "first_bar": self.times[0].isoformat(),
            "last_bar": self.times[-1].isoformat(),
            "bars": len(self.times),
            "history_bars": self.first,
            "checksum": prices.checksum,
            "repairs": prices.repairs,
        }


def in_one_currency(markets: Sequence[Market], account: str | None) -> list[Market]:
    """The markets as one account counts them. A missing rate is refused here, before any work is done.

    Unless an `account` is asked for, prices of no known currency are taken to be in that of the others.
    """
    quoted = {market.instrument.quote for market in markets} - {None}
    currency = account or (COMMON_CURRENCY if len(quoted) > 1 else next(iter(quoted), None))
    counted = [
        dataclasses.replace(market, account=currency) if account or market.instrument.quote else market
        for market in markets
    ]
    for market in counted:
        market.conversion.fixings_before(market.times[:1].to_numpy().astype("datetime64[D]"))
    return counted
