"""All that a verdict is made from: arrays and labels.

Time is cut into spans, the same for all markets: single bars, unless that is too many. Returns are shares
of the equity, and means over the seeds.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

Replay = Callable[[int, np.ndarray], np.ndarray]
"""A trial's returns with its votes cast late by each of some numbers of bars: (markets, delays, spans)."""


class Axis(NamedTuple):
    values: Sequence[str]
    places: np.ndarray  # each trial's among the values; -1 where the axis does not apply to it

    def of(self, trials: np.ndarray) -> "Axis":
        return Axis(self.values, self.places[trials])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Forecasts:
    """Of the signals that forecast. Trials that differ only in their trading rules share a forecaster."""

    forecaster_of: np.ndarray  # (trials,): -1 for a trial without a forecast
    labels: Sequence[str]
    axes: Mapping[str, Axis]  # those that bear on the forecast, with a place for each forecaster
    rates: Sequence[float | None]  # the mean learning rate, if there is one
    products: np.ndarray  # (markets, forecasters, spans): sums of the forecast times the move
    squares: np.ndarray  # likewise, of the forecast squared
    squared_moves: np.ndarray  # (markets, spans): the error of a forecast of no change
    hit_rates: np.ndarray  # (forecasters,): the share of moves whose side was called
    sides: np.ndarray  # (markets, forecasters, some bars): of the first seed's votes


@dataclasses.dataclass(frozen=True, kw_only=True)
class Evidence:
    """Of the trials of one scenario."""

    labels: Sequence[str]  # by trial
    axes: Mapping[str, Axis]
    markets: Sequence[str]
    edges: np.ndarray  # (markets, spans + 1): the bars of each market between which the spans lie
    returns: np.ndarray  # (markets, trials, spans), after costs
    exposures: np.ndarray  # (markets, trials, 2): the mean position on the long side and on the short
    holding: np.ndarray  # (markets, 2, spans): the returns of an exposure of 1 on each side, with swap
    suspect: np.ndarray  # (markets, spans): where a price spikes, or comes back from a spike
    first_ranked: int
    return_pct: np.ndarray  # (trials,): of the median seed, over all markets, as the ranking shows it
    market_return_pct: np.ndarray  # (markets, trials)
    ruined: np.ndarray  # (markets, trials): the share of the seeds
    diverged: np.ndarray  # (trials,): whether any run did
    idle_cause: str = ""  # if nothing traded, why
    forecasts: Forecasts | None = None

    @cached_property
    def sound(self) -> np.ndarray:
        """The trials that can be tested."""
        return np.flatnonzero(~self.diverged)
