"""What is to be traded: whose votes each trial takes, under which seeds, how late, and on what terms."""

import dataclasses
import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from gansignal.markets.market import Market
from gansignal.settings import Settings, SignalSettings, TradingSettings
from gansignal.settings.group import declared_fields
from gansignal.signals import Signal, signal_for
from gansignal.study.portfolio import sub_account
from gansignal.study.sweep.grid import Grid
from gansignal.study.sweep.store import digest
from gansignal.trading.terms import Terms, terms_for


@dataclasses.dataclass(frozen=True, kw_only=True)
class Plan:
    """Of a grid's trials, of the controls, or of a trial's delayed copies. Trials share signals and terms."""

    signals: list[Signal]
    labels: list[str]  # by signal, from the varied settings
    delays: list[list[int]]  # by signal: the bars by which its votes are late; several only for copies
    signal_of: np.ndarray  # (trials,)
    terms: np.ndarray  # (markets, sets of terms, their fields)
    terms_of: np.ndarray  # (trials,)
    seeds: list[int]

    @classmethod
    def of(cls, grid: Grid, markets: Sequence[Market]) -> Self:
        """Whatever would keep a trial from running is refused here, before any training."""
        signal_axes = declared_fields(SignalSettings)
        signal_trials, signal_of = grid.groups(signal_axes)
        signals = list(map(signal_for, grid.settings_of(Settings, signal_trials)))
        for market in markets:
            market.require_history(max(signal.history for signal in signals))

        terms_trials, terms_of = grid.groups(declared_fields(TradingSettings))
        trading = grid.settings_of(TradingSettings, terms_trials)
        if len(markets) > 1:
            trading = (sub_account(settings, len(markets)) for settings in trading)
        rows = (terms_for(market, settings) for settings in trading for market in markets)
        terms = np.fromiter(itertools.chain.from_iterable(rows), float)
        return cls(
            signals=signals,
            labels=grid.labels(signal_trials, signal_axes),
            delays=[[0]] * len(signals),
            signal_of=signal_of,
            terms=terms.reshape(len(terms_trials), len(markets), -1).swapaxes(0, 1),
            terms_of=terms_of,
            seeds=grid.seeds,
        )

    def altered(self, trials: list[int], signals: list[Signal], delays: list[list[int]]) -> Self:
        """A plan of these `trials` alone, each on its own terms, but with another signal and delays."""
        return dataclasses.replace(
            self,
            signals=signals,
            labels=[self.labels[self.signal_of[trial]] for trial in trials],
            delays=delays,
            signal_of=np.arange(len(trials)),
            terms_of=self.terms_of[trials],
        )

    @cached_property
    def digests(self) -> list[str]:
        """By signal: of all that decides its votes, but for the seed and the market.

        A user's signals have no identity, and are told apart by their labels.
        """
        labelled = zip(self.signals, self.labels, strict=True)
        return [digest(signal.with_seed(0).identity or label) for signal, label in labelled]

    @property
    def seeded(self) -> np.ndarray:
        """By trial."""
        return np.array([signal.seeded for signal in self.signals])[self.signal_of]

    def seeds_for(self, signal: Signal) -> list[int]:
        return self.seeds if signal.seeded else [0]

    def signal(self, trial: int) -> Signal:
        return self.signals[self.signal_of[trial]]

    def terms_by_market(self, trial: int) -> list[Terms]:
        return [Terms.from_row(row) for row in self.terms[:, self.terms_of[trial]]]
