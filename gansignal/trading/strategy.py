"""The vote as a backtesting.py strategy."""

import math
import warnings
from typing import Any

import numpy as np
from backtesting import Strategy

from gansignal.errors import InputError
from gansignal.trading.rules import wanted_side

_NEARLY_ALL = 0.99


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
    units: int = 0  # 0: as many as the cash buys at the period's first close, or as the margin allows

    def __init__(self, broker: Any, data: Any, params: dict[str, Any]) -> None:
        super().__init__(broker, data, params)  # not in init(), which subclasses replace
        if "vote" not in data.df:
            raise InputError("The prices have no vote column: join compute_votes(prices) to them.")
        voting = np.flatnonzero(np.isfinite(data.vote))
        if len(voting) == 0:
            raise InputError("The vote column is empty: compute the votes from these same prices.")
        self._first_bar, self._last_bar, self._bar_count = voting[0], voting[-1], len(data)
        self._within_margin = not self.units
        self.units = self.units or max(1, math.floor(self.equity / data.Close[self._first_bar]))

    @property
    def vote(self) -> float:
        """The vote at the latest close."""
        vote = float(self.data.vote[-1])
        return 0.0 if math.isnan(vote) else vote

    @property
    def side(self) -> int:
        """+1 in a long position, -1 in a short one, else 0."""
        return int(self.position.is_long) - int(self.position.is_short)

    @property
    def in_period(self) -> bool:
        """Whether an order placed now belongs to the period, and would be filled within it."""
        return self._first_bar < len(self.data) <= self._last_bar

    def init(self) -> None:
        pass

    def next(self) -> None:
        if not self.in_period:
            if len(self.data) < self._bar_count:
                self.position.close()
            return
        side = self.side
        wanted = wanted_side(self.vote, side, self.open_threshold, self.close_threshold, self.flat_on_abstain)
        if wanted != side:
            self.position.close()
            if wanted:
                self.enter(wanted)

    def size(self) -> float:
        """The size of the next entry, in whole units."""
        if not self._within_margin:
            return self.units
        affordable = _NEARLY_ALL * self.equity * self._broker._leverage / self.data.Close[-1]
        return self.units if self.units <= affordable else _NEARLY_ALL

    def enter(self, side: int) -> None:
        """Order a long (+1) or a short (-1), with its stop and target."""
        close = self.data.Close[-1]
        stop = close - side * self.stop if self.stop else None
        target = close + side * self.target if self.target else None
        if size := self.size():
            (self.buy if side > 0 else self.sell)(size=size, sl=stop, tp=target)
        else:
            warnings.warn("The strategy canceled an order of zero units.", stacklevel=2)
