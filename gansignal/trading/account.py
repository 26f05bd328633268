"""What trading a period leaves behind, whether backtesting.py or the ledger did it."""

from typing import NamedTuple

import numpy as np

TRADE_COLUMNS = ["entry_bar", "exit_bar", "size", "entry_price", "exit_price", "pnl", "open"]


class Accounts(NamedTuple):
    """Arrays with a run on each first index."""

    equity: np.ndarray  # at each close; after ruin it stays at what the trades sum to
    trades: np.ndarray  # how many, an open one included
    dropped_orders: np.ndarray
    mean_units: np.ndarray  # the mean position, shorts negative

    @classmethod
    def empty(cls, runs: int, bars: int) -> "Accounts":
        return cls(np.empty((runs, bars)), np.zeros(runs, np.int64), np.zeros(runs, np.int64), np.zeros(runs))

    @property
    def ruined(self) -> np.ndarray:
        return self.equity[:, -1] <= 0
