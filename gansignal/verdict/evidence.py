"""All that a verdict is made from: arrays and labels.

Time is cut into spans, the same for all markets: single bars, unless that is too many. Returns are shares
of the equity, and means over the seeds.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

ABSENT = -1  # in an array of indices by trial: nothing applies to that trial

Replay = Callable[[int, np.ndarray], np.ndarray]
"""A trial's returns with its votes cast late by each of some numbers of bars: (markets, delays, spans)."""


class Axis(NamedTuple):
    """A setting that was varied."""

    values: Sequence[str]
    value_of: np.ndarray  # (trials,): an index into `values`, or ABSENT

    def of(self, trials: np.ndarray) -> "Axis":
        return Axis(self.values, self.value_of[trials])

    def pooled(self, most: int) -> "Axis":
        """With only the values that some trial has. If those are over `most`, neighbours share a range."""
        applies = self.value_of != ABSENT
        present = np.unique(self.value_of[applies])
        pools = np.array_split(present, min(len(present), most)) if len(present) else []
        labels = [
            self.values[pool[0]] + (f" to {self.values[pool[-1]]}" if len(pool) > 1 else "") for pool in pools
        ]
        pool_of = np.searchsorted([pool[-1] for pool in pools], self.value_of)
        return Axis(labels, np.where(applies, pool_of, ABSENT))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Forecasts:
    """Of the signals that forecast. Trials that differ only in their trading rules share a forecaster."""

    forecaster_of: np.ndarray  # (trials,): ABSENT for a trial without a forecast
    labels: Sequence[str]
    axes: Mapping[str, Axis]  # those that bear on the forecast, with a value for each forecaster
    rates: Sequence[float | None]  # the mean learning rate, if there is one
    products: np.ndarray  # (markets, forecasters, spans): sums of the forecast times the move
    squares: np.ndarray  # likewise, of the forecast squared
    squared_moves: np.ndarray  # (markets, spans): the error of a forecast of no change
    hit_rates: np.ndarray  # (forecasters,): the share of moves whose side was called
    sides: np.ndarray  # (markets, forecasters, spans): the side of the first seed's vote as each span begins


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
    first_ranked: int  # the trial that heads the ranking
    return_pct: np.ndarray  # (trials,): of the median seed, over all markets, as the ranking shows it
    market_return_pct: np.ndarray  # (markets, trials)
    ruined: np.ndarray  # (markets, trials): the share of the seeds that were
    diverged: np.ndarray  # (trials,): whether any run did
    idle_cause: str = ""  # if nothing traded, why
    forecasts: Forecasts | None = None

    @cached_property
    def testable(self) -> np.ndarray:
        """The trials in which no run diverged."""
        return np.flatnonzero(~self.diverged)
