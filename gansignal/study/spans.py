"""From a market's bars to the verdict's spans of time. `edges` are the bars between which the spans lie."""

import numpy as np
import pandas as pd

from gansignal.markets.market import Market

_TIMES_USUAL = 3.7  # of the median move: 2.5 deviations, which a walk passes twice running once in 50 years
_NEARBY = 61
_MOST_DOUBTED = 0.2  # of the spans; long ones would otherwise all hold a small spike


def by_span(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Sums along the last axis, which has a value for each step from one bar to the next."""
    steps = np.diff(edges)
    if (steps == 1).all():
        return values[..., edges[0] : edges[-1]].astype(np.float32)
    sums = np.zeros((*values.shape[:-1], len(steps)), np.float32)
    sums[..., steps > 0] = np.add.reduceat(values[..., : edges[-1]], edges[:-1][steps > 0], axis=-1)
    return sums


def suspect_spans(market: Market, edges: np.ndarray) -> np.ndarray:
    """Those with a step onto a spike, or off one.

    Beside the spikes that are named to the user, it doubts closes that are too little off to be called wrong.
    A dozen of those are enough to fake an edge.
    """
    named, small = (
        by_span(spikes[1:] + spikes[:-1], edges)
        for spikes in (market.times.isin(market.prices.spikes).astype(float), _small_spikes(market))
    )
    return (named > 0) | (small > np.quantile(small, 1 - _MOST_DOUBTED))


def _small_spikes(market: Market) -> np.ndarray:
    """By bar: how many usual moves its close stands out from both its neighbours; 0 unless that is many."""
    moves = np.diff(np.log(market.bars["Close"].to_numpy()))
    sizes = pd.Series(np.abs(moves))
    usual = sizes.where(sizes > 0).rolling(_NEARBY, min_periods=1, center=True).median().to_numpy()
    standing_out = np.minimum(np.abs(moves[:-1]), np.abs(moves[1:])) / usual[1:]
    spiking = (moves[:-1] * moves[1:] < 0) & (standing_out > _TIMES_USUAL)
    return np.pad(np.where(spiking, standing_out, 0), 1)
