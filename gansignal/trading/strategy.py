"""The vote as a backtesting.py strategy."""

import math
import warnings
from typing import Any

import numpy as np
from backtesting import Strategy

from gansignal.errors import InputError
from gansignal.trading.broker import ZERO_NOTE, Broker, Units
from gansignal.trading.rules import levels, wanted_side

_NEARLY_ALL = 0.99  # of the margin


class VoteStrategy(Strategy):
    """Trades a `vote` column, from -100 to 100. Bars without one (NaN) are outside the period.

    A vote at a bar's close is filled at the next open. Override `size`, `enter` or `next` to change
    the rules. gansignal's commands set the parameters below from the settings.
    """

    open_threshold: float = 50
    close_threshold: float = 50
    flat_on_abstain: bool = False
    stop: float = 0  # distances in price from the signal's close; 0 is off
    target: float = 0
    # A full position. In a Backtest of your own, 0 is what the cash buys at the first voting bar.
    units: float = 0

    def __init__(self, broker: Any, data: Any, params: dict[str, Any]) -> None:
        super().__init__(broker, data, params)  # not in init(), which subclasses replace
        if "vote" not in data.df:
            raise InputError("The prices have no vote column: join compute_votes(prices) to them.")
        voting = np.flatnonzero(np.isfinite(data.vote))
        if len(voting) == 0:
            raise InputError("The vote column is empty: compute the votes from these same prices.")
        self._first_bar, self._last_bar, self._bar_count = voting[0], voting[-1], len(data)
        self.__entries: list[Any] = []  # the orders that enter() last placed
        self._in_gansignal = isinstance(broker, Broker)
        self._within_margin = not (self._in_gansignal or self.units)
        if self._within_margin:
            self.units = max(1, math.floor(self.equity / data.Close[self._first_bar]))

    @property
    def vote(self) -> float:
        """The vote at the latest close."""
        vote = float(self.data.vote[-1])
        return 0.0 if math.isnan(vote) else vote

    @property
    def side(self) -> int:
        """+1 in a long position, -1 in a short one, else 0."""
        size = self.position.size
        return int(size > 0) - int(size < 0)

    @property
    def in_period(self) -> bool:
        """Whether an order placed now belongs to the period. gansignal shows the last one, unfilled."""
        return self._in_gansignal or self._first_bar < len(self.data) <= self._last_bar

    def init(self) -> None:
        super().init()  # for a second base, such as backtesting.lib.TrailingStrategy

    def next(self) -> None:
        if self.in_period:
            self.__follow_vote()
        elif len(self.data) < self._bar_count:
            self.__cancel_entries()
            self.position.close()
        super().next()

    def __follow_vote(self) -> None:
        """An entry that still waits for its price counts as a position, which a new entry replaces."""
        side, vote = self.side, self.vote
        rules = self.open_threshold, self.close_threshold, self.flat_on_abstain
        waiting = [order for order in self.__entries if order in self.orders]
        awaited = 0 if side or not waiting else 1 if waiting[-1].is_long else -1
        wanted = wanted_side(vote, side or awaited, *rules)
        if wanted == (side or awaited) and not (awaited and wanted_side(vote, 0, *rules) == awaited):
            return
        self.__cancel_entries()
        self.position.close()
        if wanted:
            earlier = self.orders
            self.enter(wanted)
            self.__entries = [order for order in self.orders if not (order in earlier or order.parent_trade)]

    def __cancel_entries(self) -> None:
        for order in self.__entries:
            if order in self.orders:
                order.cancel()

    def size(self) -> float:
        """The size of the next entry, in units. It is rounded down to what the market trades."""
        return self.units

    def tradable(self, units: float) -> float:
        """The nearest size that the market trades. buy() and sell() take it for units, even below 1."""
        return self._broker.as_size(self._broker.on_step(units)) if self._in_gansignal else round(units)

    def enter(self, side: int) -> None:
        """Order a long (+1) or a short (-1), with its stop and target."""
        close = self.data.Close[-1]
        size: float = Units(self.size() or 0)
        if self._within_margin and size > _NEARLY_ALL * self.equity * self._broker._leverage / close:
            size = _NEARLY_ALL
        stop, target = levels(side, close, self.stop, self.target)
        (self.buy if side > 0 else self.sell)(size=size, sl=stop or None, tp=target or None)

    def buy(self, *, size: float = Strategy._FULL_EQUITY, **options: Any) -> Any:
        """As in backtesting.py, but a size that comes from `units` or `size()` is never a share."""
        return self.__order(1, size, **options)

    def sell(self, *, size: float = Strategy._FULL_EQUITY, **options: Any) -> Any:
        return self.__order(-1, size, **options)

    def __order(
        self,
        side: int,
        size: float,
        *,
        limit: float | None = None,
        stop: float | None = None,
        sl: float | None = None,
        tp: float | None = None,
        tag: object = None,
    ) -> Any:
        if not 0 <= size < math.inf:
            raise ValueError(f"A size must be a number of units, 0 or more, and not {size}.")
        if not self._in_gansignal and (isinstance(size, Units) or not 0 < size < 1):
            size = math.floor(size)  # the library's own broker deals in whole units
            if size == 0:
                warnings.warn(ZERO_NOTE, stacklevel=3)
                return None
        return self._broker.new_order(side * size, limit, stop, sl, tp, tag)
