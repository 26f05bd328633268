"""What was measured of some trials, in the form that the verdict's evidence is made from."""

import dataclasses

import numpy as np

from gansignal.markets.market import Market
from gansignal.signals import Signal
from gansignal.trading.terms import Terms


@dataclasses.dataclass(frozen=True, kw_only=True)
class Measured:
    """The trials of one scenario, numbered from 0."""

    markets: list[Market]
    edges: list[np.ndarray]  # by market: its latest bar at each edge of the spans
    terms: list[Terms]  # by market: the best trial's
    runs: dict[str, np.ndarray]  # from `measure_runs`, as (markets, trials, ...)
    votes: dict[str, np.ndarray]  # from `measure_votes`, as (markets, signals, ...)
    signals: list[Signal]
    signal_labels: list[str]
    signal_of: np.ndarray  # by trial
    labels: list[str]
    axes: dict[str, tuple[list[str], np.ndarray]]  # the values' labels, and each trial's place or -1
    status: np.ndarray  # (markets, trials, seeds)
    trades: np.ndarray  # (trials, seeds), of the portfolio
    return_pct: np.ndarray
    market_return_pct: np.ndarray  # (markets, trials), in the run that stands for the trial
    best: int  # the first by rank
    is_strategy: bool
    tried_elsewhere: int
