"""How far luck could have moved a sum of returns."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

LEVEL = 0.05
_FEWEST_MOVES = 20  # with fewer, the normal approximation cannot be trusted


class Interval(NamedTuple):
    """In percent of the starting cash."""

    estimate: float
    low: float
    high: float
    excludes_zero: bool

    def __str__(self) -> str:
        return f"{self.low:+z.1f}% to {self.high:+z.1f}%"


def standard_error(returns: np.ndarray) -> np.ndarray:
    """Of the sum along the last axis, by Newey and West (1987) with one lag.

    Trading returns are all but uncorrelated, so further lags would add more noise than they remove.
    """
    centred = returns - returns.mean(axis=-1, keepdims=True)
    neighbours = np.einsum("...i,...i", centred[..., 1:], centred[..., :-1])
    return np.sqrt(np.einsum("...i,...i", centred, centred) + neighbours, dtype=float)


def critical_value(tried: float) -> float:
    """The standard errors that a two-sided interval needs, to hold for all of `tried` at once."""
    return NormalDist().inv_cdf(1 - LEVEL / (2 * max(tried, 1)))


def _sum_and_margin(returns: np.ndarray, tried: float) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, in percent."""
    return 100 * returns.sum(axis=-1, dtype=float), 100 * standard_error(returns) * critical_value(tried)


def total_interval(returns: np.ndarray, tried: float = 1) -> Interval:
    """The 95% interval for the sum of `returns`, widened if it was picked from several."""
    total, margin = map(float, _sum_and_margin(returns, tried))
    clear = abs(total) > margin and np.count_nonzero(returns) >= _FEWEST_MOVES
    return Interval(total, total - margin, total + margin, bool(clear))


def paired_differences(differences: np.ndarray, tried: int) -> pd.DataFrame:
    """For each row of (pairs, spans): its sum in percent, and an interval that holds for `tried` at once."""
    total, margin = _sum_and_margin(differences, tried)
    return pd.DataFrame(
        {"difference": total, "difference_low": total - margin, "difference_high": total + margin}
    )
