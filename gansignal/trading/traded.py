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
from gansignal.trading.books import PENDING_KINDS
from gansignal.trading.rules import REFUSALS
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
    order_records: np.ndarray  # of `books.OrderRecord`, for each bar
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
        """The order given at each close. `next_vote.Order` describes the columns."""
        orders, times = _without_refused_entries(self.order_records), self.market.times
        held, units = orders["held"], orders["units"]
        actions = {
            "hold": units == held,
            "open": held == 0,
            "close": units == 0,
            "reverse": held * units < 0,
            "add": abs(units) > abs(held),
        }

        def price(name: str) -> np.ndarray:
            return np.where(orders[name] != 0, orders[name].round(10), np.nan)

        def word(name: str, words: tuple[str, ...]) -> pd.Series:
            return pd.Series(np.array(words)[orders[name].astype(int)], times).where(orders[name] != 0)

        columns = {
            "action": np.select(list(actions.values()), list(actions), "reduce"),
            "side": np.select([units > 0, units < 0], ["long", "short"], "flat"),
            "units": units,
            "lots": abs(units) / self.terms.contract,
            "stop": price("stop"),
            "target": price("target"),
            "held": held,
            "stopped_out": orders["stopped_out"].astype(int),
            "pending_kind": word("pending_kind", PENDING_KINDS),
            "pending_units": orders["pending_units"],
            "pending_price": price("pending_price"),
            "dropped": word("refusal", REFUSALS),
        }
        return pd.DataFrame(columns, index=times)

    @cached_property
    def figures(self) -> dict[str, Any]:
        figures = metrics.run_figures(self.account, self.trades, self.market.yearly_bars)
        return figures | {"units": self._type_of_sizes(figures["units"])}

    @property
    def notes(self) -> list[str]:
        """What went otherwise than the votes said."""
        counts = {what: getattr(self.account, name)[0] for name, what in _COUNTED.items()}
        return [
            *([RUIN_NOTE] if self.account.ruined[0] else []),
            *(f"{what}: {count:,}." for what, count in counts.items() if count),
            *self.strategy_notes,
        ]

    @property
    def _type_of_sizes(self) -> type:
        return int if self.terms.steps_in_unit == 1 and self.account.units[0] <= MAX_UNITS else float


def _without_refused_entries(orders: np.ndarray) -> np.ndarray:
    """An entry that would be refused at the close's price is left out. A reversal still closes."""
    orders, refused = orders.copy(), orders["refusal"] != 0
    adds = refused & (orders["held"] * orders["units"] > 0)
    orders["units"][adds] = orders["held"][adds]
    for name in ("units", "stop", "target"):
        orders[name][refused & ~adds] = 0
    return orders
