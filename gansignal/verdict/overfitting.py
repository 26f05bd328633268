"""Two measures of how much picking the best of many flatters it."""

import itertools
import math
from statistics import NormalDist

import numpy as np

_CELLS_AT_ONCE = 2_000_000
_MOST_IN_FINE_BLOCKS = 1000


def luckiest_sharpe(trials: float, variance: float) -> float:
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


def deflated_sharpe_of(returns: np.ndarray, chosen: int, tries: float, tried_elsewhere: int) -> float:
    """Of one of `returns` (trials, spans), which amount to so many independent `tries`.

    Skill scatters the ratios too, and must not raise its own bar. So their variance is held to what luck
    gives unrelated trials, which is also all that is known of the trials of other sweeps.
    """
    spans = returns.shape[1]
    deviations = returns.std(axis=1, ddof=1)
    ratios = np.divide(returns.mean(axis=1), deviations, out=np.zeros(len(returns)), where=deviations > 0)
    variance = 1 / spans if tried_elsewhere else min(float(ratios[deviations > 0].var()), 1 / spans)
    standard = (returns[chosen] - returns[chosen].mean(dtype=float)) / returns[chosen].std(dtype=float)
    threshold = luckiest_sharpe(tries + tried_elsewhere, variance)
    return deflated_sharpe(
        float(ratios[chosen]), threshold, spans, (standard**3).mean(), (standard**4).mean()
    )


def overfitting_probability(returns: np.ndarray, blocks: int | None = None) -> float:
    """How often the best trial on half the blocks of time is in the worse half on the other blocks.

    `returns` is (trials, spans). After Bailey, Borwein, Lopez de Prado and Zhu (2017), but the middle rank
    counts as half and copies count once, so that noise gives 50% with any number of trials.
    """
    blocks = blocks or (16 if len(returns) <= _MOST_IN_FINE_BLOCKS else 10)
    starts = np.arange(blocks) * returns.shape[1] // blocks
    sums = np.unique(np.add.reduceat(returns, starts, axis=1).astype(float), axis=0).T
    chosen = np.array(list(itertools.combinations(range(blocks), blocks // 2)))
    halves = np.zeros((len(chosen), blocks))
    np.put_along_axis(halves, chosen, 1, axis=1)
    overfitted, parts = 0.0, 1 + len(halves) * sums.shape[1] // _CELLS_AT_ONCE
    for part in np.array_split(halves, min(len(halves), parts)):
        outside = (1 - part) @ sums
        winner = np.take_along_axis(outside, (part @ sums).argmax(axis=1)[:, None], axis=1)
        above, below = (outside > winner).sum(axis=1), (outside < winner).sum(axis=1)
        overfitted += float((1 + np.sign(above - below)).sum()) / 2
    return overfitted / len(halves)
