"""The equity and the totals of runs, counted in the same way by the ledger and by the broker."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.markets.quotes import Quote
from gansignal.trading.books import TradeRecord
from gansignal.trading.rules import INSIDE_SPREAD

_COUNTS = ("trades", "dropped_orders", "skipped_entries", "both_levels_bars", "ruin_bar")
_MEANS = ("long_exposure", "short_exposure")


class Accounts(NamedTuple):
    """`equity` is (runs, bars), and every other field is (runs,). Money is in the account's currency."""

    equity: np.ndarray  # at each close; after ruin it stays at what the trades sum to
    trades: np.ndarray  # how many, an open one included
    dropped_orders: np.ndarray  # for lack of margin, or for a size of zero
    skipped_entries: np.ndarray  # whose target lay inside the spread
    both_levels_bars: np.ndarray  # that reached a trade's stop and its target
    ruin_bar: np.ndarray  # -1 if there is none
    spread_paid: np.ndarray
    commission_paid: np.ndarray
    swap: np.ndarray  # earned
    rollover_paid: np.ndarray  # a part of `spread_paid`
    pip_value: np.ndarray  # what one more pip of spread would cost; NaN if the pip is not known
    basis_point_value: np.ndarray
    long_exposure: np.ndarray  # the position's value over the equity, as a mean over all the bars
    short_exposure: np.ndarray  # not negative either
    max_exposure: np.ndarray  # the most that an entry took it to
    units: np.ndarray  # of the largest position

    @classmethod
    def of(cls, equity: np.ndarray, totals: np.ndarray) -> "Accounts":
        """From (runs, bars) of equity, and the `Totals` of each run."""
        fields = {name: totals[name] for name in cls._fields[1:]}
        fields |= {name: fields[name].astype(np.int64) for name in _COUNTS}
        fields |= {name: fields[name] / max(equity.shape[1] - 1, 1) for name in _MEANS}
        return cls(equity, **fields)

    @classmethod
    def combined(cls, parts: Sequence["Accounts"], equity: np.ndarray) -> "Accounts":
        """A portfolio's, from those of its equal sub-accounts and their total `equity`."""
        by_part = {name: np.array([getattr(part, name) for part in parts]) for name in cls._fields[1:]}
        fields = {name: values.sum(axis=0) for name, values in by_part.items()}
        fields |= {name: by_part[name].mean(axis=0) for name in _MEANS}
        fields |= {name: by_part[name].max(axis=0) for name in ("max_exposure", "units")}
        fields["ruin_bar"] = np.where(equity[:, -1] <= 0, (equity <= 0).argmax(axis=1), -1)
        return cls(equity, **fields)

    @property
    def ruined(self) -> np.ndarray:
        return self.equity[:, -1] <= 0


@dataclasses.dataclass(slots=True)
class Totals:
    """One run's, as they are counted up. `Accounts` describes the fields."""

    trades: float = 0
    dropped_orders: float = 0
    skipped_entries: float = 0
    both_levels_bars: float = 0
    ruin_bar: float = -1
    spread_paid: float = 0
    commission_paid: float = 0
    swap: float = 0
    rollover_paid: float = 0
    pip_value: float = 0
    basis_point_value: float = 0
    long_exposure: float = 0  # summed over the bars
    short_exposure: float = 0
    max_exposure: float = 0
    units: float = 0


@inline
def count_trade(totals: Totals, trade: TradeRecord) -> None:
    totals.trades += 1
    totals.spread_paid += trade.spread
    totals.commission_paid += trade.commission
    totals.swap += trade.swap
    totals.rollover_paid += trade.rollover
    totals.pip_value += trade.pip_value
    totals.basis_point_value += trade.basis_point_value


@inline
def count_refusal(totals: Totals, reason: int) -> None:
    if reason == INSIDE_SPREAD:
        totals.skipped_entries += 1
    else:
        totals.dropped_orders += 1


@inline
def exposure_of(held: float, quote: Quote, equity: float) -> float:
    """A position's value at this close, as a multiple of the equity there."""
    return abs(held) * quote.close * quote.close_rate / equity


@inline
def count_entry(totals: Totals, held: float, exposure: float) -> None:
    totals.units = max(totals.units, abs(held))
    totals.max_exposure = max(totals.max_exposure, exposure)


@inline
def count_bar(totals: Totals, held: float, exposure: float) -> None:
    """For a bar that closed with `held` signed units."""
    if held > 0:
        totals.long_exposure += exposure
    else:
        totals.short_exposure += exposure
