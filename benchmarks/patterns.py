"""Series with a known best forecast: each return is m, a function of earlier ones, plus noise."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

BARS, FIRST, LAST = 860, 600, 854  # the votes of bars FIRST to LAST are scored
VOLATILITY, ENTRY_COST = 0.005, 1e-4  # as shares of the price

Forecast = Callable[[np.ndarray, int], float]

CORE: dict[str, Forecast] = {
    "momentum": lambda r, t: 0.4 * r[t - 1],
    "reversal": lambda r, t: -0.4 * r[t - 1],
    "weak momentum": lambda r, t: 0.15 * r[t - 1],
    "third lag": lambda r, t: -0.35 * r[t - 3],
    "sign product": lambda r, t: 0.7 * np.sign(r[t - 1] * r[t - 2]),
    "size": lambda r, t: 0.9 * (min(abs(r[t - 1]), 2) - 0.85),
}
WIDER: dict[str, Forecast] = {
    "fifth lag": lambda r, t: 0.4 * r[t - 5],
    "all five lags": lambda r, t: 0.12 * r[t - 5 : t].sum(),
    "threshold": lambda r, t: -0.8 * np.sign(r[t - 2]) * (abs(r[t - 2]) > 1),
    "gate": lambda r, t: 0.45 * r[t - 1] * np.sign(r[t - 3]),
    "momentum turns to reversal": lambda r, t: (0.4 if t < FIRST else -0.4) * r[t - 1],
    "earlier change of lag": lambda r, t: 0.4 * r[t - 1] if t < 450 else -0.4 * r[t - 2],
    "heavy tails": lambda r, t: 0.3 * r[t - 1] - 0.2 * r[t - 4],
    "clustered volatility": lambda r, t: -0.3 * r[t - 2],
    "weak momentum with drift": lambda r, t: 0.1 + 0.15 * r[t - 1],
}
WALKS: dict[str, Forecast] = {
    "random walk": lambda r, t: 0.0,
    "walk with clustered volatility": lambda r, t: 0.0,
    "walk with drift": lambda r, t: 0.1,
}
PATTERNS = CORE | WIDER | WALKS

LONG_BARS, LONG_FIRST = 5000, 780  # for the weak and slow patterns; all votes from LONG_FIRST on are scored


class Past(NamedTuple):
    """What a slow pattern may rest on. The trend has a variance of 1 if the returns are noise."""

    bar: int
    last_return: float
    trend: float  # the returns' exponentially weighted mean, with a weight of 1/20 on the newest
    hidden_drift: float  # 0.97 of its last value, plus 0.035 x noise of its own


SLOW: dict[str, Callable[[Past], float]] = {
    "weak lag": lambda past: 0.06 * past.last_return,
    "slow trend": lambda past: past.hidden_drift,
    "slow reversal": lambda past: -0.1 * past.trend,
    "fading trend": lambda past: 1.5 * past.hidden_drift * max(0, 1 - past.bar / 4000),
    "lag and trend, clustered": lambda past: 0.05 * past.last_return + 0.8 * past.hidden_drift,
}
SLOW_NONLINEAR: dict[str, Callable[[Past], float]] = {
    "trend that overshoots": lambda past: 0.2 * np.sin(2 * past.trend),
    "size of the trend": lambda past: 0.2 * (min(abs(past.trend), 2) - 0.8),
    "lag gated by the trend": lambda past: 0.15 * past.last_return * np.sign(past.trend),
}


class Series(NamedTuple):
    closes: pd.Series
    returns: np.ndarray
    best: np.ndarray  # m


def planted(pattern: str, seed: int, bars: int | None = None) -> Series:
    slow = (SLOW | SLOW_NONLINEAR).get(pattern)
    bars = bars or (LONG_BARS if slow else BARS)
    random = np.random.default_rng([zlib.crc32(pattern.encode()), seed])
    noise = (
        random.standard_t(3, bars) / np.sqrt(3) if pattern == "heavy tails" else random.standard_normal(bars)
    )
    if "clustered" in pattern:  # GARCH(1, 1), with a mean variance of 1
        variance = 1.0
        for t in range(bars):
            noise[t] *= np.sqrt(variance)
            variance = 0.03 + 0.1 * noise[t] ** 2 + 0.87 * variance
    returns, best = noise.copy(), np.zeros(bars)
    trend = hidden_drift = 0.0
    for t, shock in enumerate(random.standard_normal(bars)[5:], 5):
        trend = 0.95 * trend + (1 - 0.95**2) ** 0.5 * returns[t - 1]
        hidden_drift = 0.97 * hidden_drift + 0.035 * shock
        best[t] = (
            slow(Past(t, returns[t - 1], trend, hidden_drift)) if slow else PATTERNS[pattern](returns, t)
        )
        returns[t] += best[t]
    return _series(returns, best)


def after_noise(pattern: str, seed: int, noise_bars: int, bars: int = 1100) -> Series:
    """A pattern that begins after a long random walk."""
    noise, later = planted("walk with clustered volatility", seed, noise_bars), planted(pattern, seed, bars)
    return _series(np.append(noise.returns, later.returns), np.append(noise.best, later.best))


def _series(returns: np.ndarray, best: np.ndarray) -> Series:
    days = pd.bdate_range("2001-01-01", periods=len(returns), name="time")
    return Series(pd.Series(100 * np.exp(VOLATILITY * returns.cumsum()), days, name="Close"), returns, best)


def held(votes: np.ndarray) -> np.ndarray:
    """The positions that the default rules take: a zero vote holds."""
    return pd.Series(np.sign(votes), dtype=float).replace(0, np.nan).ffill().fillna(0).to_numpy()


def edge_captured(votes: np.ndarray, series: Series, first: int = FIRST) -> float:
    """1 is perfect. `votes` are those of the bars from `first` on, and each is for the bar after its own."""
    best = series.best[first + 1 : first + 1 + len(votes)]
    return float((held(votes) * best).sum() / np.abs(best).sum())


def entries(positions: np.ndarray) -> np.ndarray:
    return np.diff(positions, prepend=0) != 0


def expected_sharpe(votes: np.ndarray, series: Series, first: int = LONG_FIRST) -> float:
    """The yearly Sharpe ratio after costs, with m in place of each return, which takes out most of the luck.

    `votes` are those of the bars from `first` to the last.
    """
    positions = held(votes[:-1])
    gains = positions * series.best[first + 1 :] - ENTRY_COST / VOLATILITY * entries(positions)
    return float(gains.mean() / series.returns.std() * np.sqrt(252))
