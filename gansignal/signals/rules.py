"""The plain rules. Each gives a number at every bar, and votes in full for its side of zero."""

import dataclasses
from collections.abc import Callable

import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.signals.votes import Votes

Formula = Callable[[pd.DataFrame, int], pd.Series]
_FORMULAS: dict[str, Formula] = {}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rule(Signal):
    name: str
    look_back: int

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"signal_bars"})

    @property
    def history(self) -> int:
        return self.look_back + 1

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        values = _FORMULAS[self.name](market.prices.bars, self.look_back)
        return Votes.by_side(values.to_numpy()[market.first :])


def rule(*, look_back: int) -> Callable[[Formula], Formula]:
    """Offer a formula as a signal everywhere, with its default for signal_bars."""

    def register(formula: Formula) -> Formula:
        name = formula.__name__.replace("_", "-")
        _FORMULAS[name] = formula
        SIGNALS[name] = lambda settings: Rule(
            label=name, name=name, look_back=settings.signal_bars or look_back
        )
        return formula

    return register


@rule(look_back=1)
def momentum(bars: pd.DataFrame, look_back: int) -> pd.Series:
    return bars["Close"].diff(look_back)


@rule(look_back=1)
def reversal(bars: pd.DataFrame, look_back: int) -> pd.Series:
    return -momentum(bars, look_back)


@rule(look_back=50)
def average(bars: pd.DataFrame, look_back: int) -> pd.Series:
    return bars["Close"] - bars["Close"].rolling(look_back).mean()
