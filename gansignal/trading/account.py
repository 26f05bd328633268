"""What trading a period leaves behind, whether backtesting.py or the ledger did it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_COUNTS = ("trades", "dropped_orders", "skipped_entries", "both_levels_bars", "ruin_bar")
_MEANS = ("long_exposure", "short_exposure")


class Accounts(NamedTuple):
    """Arrays with a run on each first index. Money is in the account's currency."""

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
        """From (runs, bars) of equity, and the `books.Totals` of each run."""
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
