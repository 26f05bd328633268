"""Equal sub-accounts, one for each market and never rebalanced, as one account."""

import functools
import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gansignal.markets.market import Market


def calendar_of(markets: Sequence[Market]) -> pd.DatetimeIndex:
    """Every time at which any of the markets has a bar of the period."""
    return functools.reduce(pd.DatetimeIndex.union, (market.times for market in markets))


def latest_bars(market: Market, calendar: pd.DatetimeIndex) -> np.ndarray:
    """At each time, the market's latest bar. Before its first, that one: it holds the starting cash."""
    return np.maximum(market.times.searchsorted(calendar, side="right") - 1, 0)


def total_equity(markets: Sequence[Market], equities: Sequence[np.ndarray]) -> np.ndarray:
    """From each market's equity, (..., its bars), to their sum, (..., the bars of `calendar_of`)."""
    calendar = calendar_of(markets)
    parts = (
        equity[..., latest_bars(market, calendar)] for market, equity in zip(markets, equities, strict=True)
    )
    return functools.reduce(np.add, parts)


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
        "repairs": dict(sum((Counter(facts["repairs"]) for facts in described), Counter())),
    }
