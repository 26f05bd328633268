"""Equal sub-accounts, one for each market and never rebalanced, as one account."""

import functools
import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gansignal.markets.calendar import bars_per_year
from gansignal.markets.market import Market
from gansignal.settings import TradingSettings
from gansignal.trading.account import Accounts

AnySettings = TypeVar("AnySettings", bound=TradingSettings)


def sub_account(settings: AnySettings, market_count: int) -> AnySettings:
    return settings.with_checked({"cash": settings.cash / market_count})


def combined(markets: Sequence[Market], accounts: Sequence[Accounts]) -> Accounts:
    """From each market's accounts of the same runs, the portfolio's."""
    if len(markets) == 1:
        return accounts[0]
    return Accounts.combined(accounts, total_equity(markets, [account.equity for account in accounts]))


def yearly_bars(markets: Sequence[Market]) -> float:
    """The bars in a year, counting each time at which any of the markets has one."""
    histories = (market.prices.bars.index for market in markets)
    return bars_per_year(functools.reduce(pd.DatetimeIndex.union, histories))


def calendar_of(markets: Sequence[Market]) -> pd.DatetimeIndex:
    """Every time at which any of the markets has a bar of the period."""
    return functools.reduce(pd.DatetimeIndex.union, (market.times for market in markets))


def latest_bars(market: Market, calendar: pd.DatetimeIndex) -> np.ndarray:
    """The index of the market's latest bar at each time. Earlier times get 0, which has the starting cash."""
    return np.maximum(market.times.searchsorted(calendar, side="right") - 1, 0)


def total_equity(markets: Sequence[Market], equities: Sequence[np.ndarray]) -> np.ndarray:
    """From each market's equity, (..., its bars), to their sum, (..., the bars of `calendar_of`)."""
    calendar = calendar_of(markets)
    parts = (
        equity[..., latest_bars(market, calendar)] for market, equity in zip(markets, equities, strict=True)
    )
    return functools.reduce(np.add, parts)


def repairs(markets: Sequence[Market]) -> dict[str, int]:
    """How often each repair was made to the prices, over all the markets."""
    return dict(sum((Counter(market.prices.repairs) for market in markets), Counter()))


def describe(markets: Sequence[Market]) -> dict[str, Any]:
    """summary.json's `data`. Of several markets it has what holds for them together."""
    first, *others = (market.describe() for market in markets)
    if not others:
        return first
    calendar, described = calendar_of(markets), [first, *others]
    alike = {
        key: value if all(other[key] == value for other in others) else None for key, value in first.items()
    }
    return alike | {
        "name": ", ".join(facts["name"] for facts in described),
        "first_bar": calendar[0].isoformat(),
        "last_bar": calendar[-1].isoformat(),
        "bars": len(calendar),
        "checksum": hashlib.sha256("".join(facts["checksum"] for facts in described).encode()).hexdigest(),
        "repairs": repairs(markets),
    }
