"""One run in full: its account, trades, orders, figures and notes."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.orders import order_table
from gansignal.trading.terms import MAX_UNITS, Terms

RUIN_NOTE = "The account was ruined, and trading stopped there."
_COUNTED = {
    "dropped_orders": "Orders dropped for lack of margin, or for a size of zero",
    "skipped_entries": "Entries skipped because their target lay inside the spread",
    "both_levels_bars": "Bars that reached both stop and target, counted as stops",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Traded:
    market: Market
    terms: Terms
    account: Accounts  # of this one run
    trade_records: np.ndarray  # of `books.TradeRecord`
    order_records: np.ndarray  # of `orders.OrderRecord`, for each bar
    strategy_notes: Sequence[str] = ()

    @property
    def equity(self) -> np.ndarray:
        return self.account.equity[0]

    @cached_property
    def trades(self) -> pd.DataFrame:
        trades, times = self.trade_records, self.market.times
        columns = {
            "entry_time": times[trades["entry_bar"].astype(int)],
            "entry_price": trades["entry_price"],
            "exit_time": times[trades["exit_bar"].astype(int)],
            "exit_price": trades["exit_price"],
            "size": trades["size"].astype(self._type_of_sizes),
            "pnl": trades["pnl"],
            "open": trades["open"] != 0,
        }
        return pd.DataFrame(columns | {name: trades[name] for name in ("spread", "commission", "swap")})

    @cached_property
    def orders(self) -> pd.DataFrame:
        return order_table(self.order_records, self.market.times, self.terms.contract)

    @cached_property
    def figures(self) -> dict[str, Any]:
        figures = metrics.run_figures(self.account, self.trades, self.market.yearly_bars)
        return figures | {"units": self._type_of_sizes(figures["units"])}

    @property
    def notes(self) -> list[str]:
        return [*account_notes(self.account), *self.strategy_notes]

    @property
    def _type_of_sizes(self) -> type:
        return int if self.terms.steps_in_unit == 1 and self.account.units[0] <= MAX_UNITS else float


def account_notes(account: Accounts) -> list[str]:
    """What went otherwise than the votes said, in one run."""
    counts = {what: getattr(account, name)[0] for name, what in _COUNTED.items()}
    ruin = [RUIN_NOTE] if account.ruined[0] else []
    return ruin + [f"{what}: {count:,}." for what, count in counts.items() if count]
