"""Made-up prices and rules in which no signal has an edge, each of which tries to fool the verdict."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.patterns import planted
from gansignal.markets.prices import bars_from_closes

HISTORY, YEAR = 600, 255
DEVIATION, PIP = 0.005, 0.01  # prices start at 100, so a day moves about 50 pips
CURRENCIES = ("EUR", "GBP", "AUD", "NZD", "USD", "CAD", "CHF", "JPY")


def closes_of(pattern: str, seed: int, years: int = 1) -> pd.Series:
    return planted(pattern, seed, HISTORY + years * YEAR).closes


def walk(seed: int) -> pd.Series:
    return closes_of("random walk", seed)


def _from_returns(returns: np.ndarray, like: pd.Series) -> pd.Series:
    return pd.Series(100 * np.exp(DEVIATION * returns.cumsum()), like.index, name="Close")


def heavy_tails(seed: int) -> pd.Series:
    like = walk(seed)
    return _from_returns(np.random.default_rng([1, seed]).standard_t(3, len(like)) / np.sqrt(3), like)


def rare_crashes(seed: int) -> pd.Series:
    """A steady climb, which a fall every 50 days or so takes back."""
    like, random = walk(seed), np.random.default_rng([2, seed])
    return _from_returns(random.normal(0.12, 0.5, len(like)) - 6 * (random.random(len(like)) < 0.02), like)


def bad_ticks(seed: int, size: float) -> pd.Series:
    """One close in 50 is too high."""
    closes = walk(seed)
    return closes * (1 + size * (np.random.default_rng([3, seed]).random(len(closes)) < 0.02))


def fair_bars(seed: int) -> pd.DataFrame:
    """A walk's, with the high and the low of a Brownian bridge from each open to its close."""
    bars = bars_from_closes(walk(seed))
    middle, body = (bars["Open"] + bars["Close"]) / 2, bars["Close"] - bars["Open"]
    draws = np.random.default_rng([4, seed]).exponential(size=(2, len(bars)))
    above, below = (np.sqrt(body**2 + 2 * (DEVIATION * bars["Open"]) ** 2 * draw) / 2 for draw in draws)
    return bars.assign(High=middle + above, Low=middle - below)


def dipping_bars(seed: int) -> pd.DataFrame:
    """Bids that open some 5 pips low, as a broker's do while its spread is wide."""
    bars = fair_bars(seed)
    opening = bars["Open"] - np.random.default_rng([5, seed]).exponential(5 * PIP, len(bars))
    return bars.assign(Open=opening, Low=np.minimum(bars["Low"], opening))


def false_highs(seed: int) -> pd.DataFrame:
    """One high in ten is 100 pips more than was ever paid."""
    bars = fair_bars(seed)
    false = np.random.default_rng([6, seed]).random(len(bars)) < 0.1
    return bars.assign(High=bars["High"] + 100 * PIP * false)


def crosses(pattern: str, seed: int) -> dict[str, pd.Series]:
    """The 28 pairs of eight currencies, each of which follows the pattern."""
    worth = {name: closes_of(pattern, len(CURRENCIES) * seed + i) for i, name in enumerate(CURRENCIES)}
    return {base + quote: worth[base] / worth[quote] for base, quote in itertools.combinations(CURRENCIES, 2)}


class World(NamedTuple):
    prices: Callable[[int], pd.Series | pd.DataFrame]
    settings: dict[str, Any] | None = None
    vary: dict[str, Any] | None = None  # by default, the GAN's schedules
    trials_alike: bool = False  # whether their expected returns are equal, so that any difference is false


_FLAT_SPREAD = {"spread_bps": 1}
_SLOW_RULES = {"signal": ["momentum", "reversal"], "signal_bars": [20, 50, 100]}

WORLDS = {
    "plain walks": World(walk, trials_alike=True),
    "drift": World(lambda seed: closes_of("walk with drift", seed)),
    "clustered volatility": World(
        lambda seed: closes_of("walk with clustered volatility", seed), trials_alike=True
    ),
    "heavy tails": World(heavy_tails, trials_alike=True),
    "a 5-pip target": World(fair_bars, {"target_pips": 5}, trials_alike=True),
    "a 5-pip stop": World(fair_bars, {"stop_pips": 5}, trials_alike=True),
    "bad ticks of 10%": World(lambda seed: bad_ticks(seed, 0.1)),
    "opens that dip, a 3-pip target": World(dipping_bars, {"target_pips": 3} | _FLAT_SPREAD),
    "very different variances": World(
        fair_bars,
        None,
        {"stop_pips": [0, 5], "target_pips": [0, 200], "open_threshold": [0, 55, 60]},
        trials_alike=True,
    ),
    "false highs, a 30-pip target": World(false_highs, {"target_pips": 30}),
    "a swap of 10 pips a night, slow rules": World(
        walk, {"symbol": "USDJPY", "swap": True, "swap_long": 100, "swap_short": -100}, _SLOW_RULES
    ),
    "bad ticks of 2%, fast rules": World(
        lambda seed: bad_ticks(seed, 0.02), None, {"signal": ["momentum", "reversal", "ridge"]}
    ),
    "rare crashes, slow rules": World(rare_crashes, None, _SLOW_RULES, trials_alike=True),
    "opens that dip, one slow rule": World(
        dipping_bars, {"target_pips": 3, "signal": "average"} | _FLAT_SPREAD
    ),
}
