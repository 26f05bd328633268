"""Two measures of how much picking the best of many flatters it."""

import itertools
import math
from statistics import NormalDist

import numpy as np

_CELLS_AT_ONCE = 2_000_000


def luckiest_sharpe(trials: int, variance: float) -> float:
    """The best Sharpe ratio to expect of `trials` without skill, whose ratios have this `variance`."""
    if trials < 2:
        return 0.0
    quantile, gamma = NormalDist().inv_cdf, np.euler_gamma
    return math.sqrt(variance) * (
        (1 - gamma) * quantile(1 - 1 / trials) + gamma * quantile(1 - 1 / (trials * math.e))
    )


def deflated_sharpe(
    sharpe: float, threshold: float, observations: int, skew: float, kurtosis: float
) -> float:
    """The probability that the true Sharpe ratio is above `threshold` (Bailey and Lopez de Prado, 2014).

    Ratios are for one observation, and the kurtosis is raw: 3 for a normal distribution.
    """
    spread = math.sqrt(max(1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2, 1e-12))
    return NormalDist().cdf((sharpe - threshold) * math.sqrt(observations - 1) / spread)


def overfitting_probability(returns: np.ndarray, blocks: int) -> float:
    """How often the best candidate on half the blocks of time is in the worse half on the other blocks.

    `returns` is (candidates, time). After Bailey, Borwein, Lopez de Prado and Zhu (2017).
    """
    candidates, length = returns.shape
    sums = np.add.reduceat(returns, np.arange(blocks) * length // blocks, axis=1, dtype=float).T
    chosen = np.array(list(itertools.combinations(range(blocks), blocks // 2)))
    halves = np.zeros((len(chosen), blocks))
    np.put_along_axis(halves, chosen, 1, axis=1)
    overfitted = 0
    for part in np.array_split(halves, min(len(halves), 1 + len(halves) * candidates // _CELLS_AT_ONCE)):
        outside = (1 - part) @ sums
        own = np.take_along_axis(outside, (part @ sums).argmax(axis=1)[:, None], axis=1)
        rank = (outside < own).sum(axis=1) + ((outside == own).sum(axis=1) + 1) / 2
        overfitted += int((rank <= (candidates + 1) / 2).sum())
    return overfitted / len(halves)
