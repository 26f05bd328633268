"""Trials in the form that they are run in: whose votes each takes, and on what terms."""

import dataclasses
import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gansignal.markets.market import Market
from gansignal.settings import Settings, SignalSettings, TradingSettings
from gansignal.settings.group import declared_fields
from gansignal.signals import Signal, signal_for
from gansignal.study.portfolio import sub_account
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.packing import digest
from gansignal.trading.terms import Terms, terms_for


@dataclasses.dataclass(frozen=True)
class Voter:
    signal: Signal
    name: str  # by the varied settings; it tells a user's signals apart, which have no identity
    delay: int = 0  # bars by which every fill is late

    @cached_property
    def author(self) -> str | None:
        return None if self.signal.identity else f"The signal {self.name}"

    @cached_property
    def digest(self) -> str:
        """Of all that decides its votes, but for the seed and the market."""
        return digest(self.signal.with_seed(0).identity or self.name)

    def seeds_among(self, seeds: Sequence[int]) -> Sequence[int]:
        return seeds if self.signal.seeded else [0]


class Lineup(NamedTuple):
    """Some trials, numbered from 0."""

    voters: list[Voter]
    voter_of: np.ndarray  # by trial
    terms: np.ndarray  # (markets, sets of terms, their fields)
    terms_of: np.ndarray  # by trial

    @classmethod
    def of(cls, grid: Grid, markets: Sequence[Market]) -> Self:
        """Whatever would keep a trial from running is refused here, before any training."""
        axes = declared_fields(SignalSettings)
        firsts, voter_of = grid.groups(axes)
        signals = map(signal_for, grid.parts(Settings, firsts))
        voters = list(map(Voter, signals, grid.labels(firsts, axes)))
        for market in markets:
            market.require_history(max(voter.signal.history for voter in voters))
        firsts, terms_of = grid.groups(declared_fields(TradingSettings))
        parts = grid.parts(TradingSettings, firsts)
        if len(markets) > 1:
            parts = (sub_account(settings, len(markets)) for settings in parts)
        rows = (terms_for(market, settings) for settings in parts for market in markets)
        terms = np.fromiter(itertools.chain.from_iterable(rows), float).reshape(len(firsts), len(markets), -1)
        return cls(voters, voter_of, terms.swapaxes(0, 1), terms_of)

    @property
    def seeded(self) -> np.ndarray:
        """By trial."""
        return np.array([voter.signal.seeded for voter in self.voters])[self.voter_of]

    def voter(self, trial: int) -> Voter:
        return self.voters[self.voter_of[trial]]

    def terms_by_market(self, trial: int) -> list[Terms]:
        return [Terms.from_row(row) for row in self.terms[:, self.terms_of[trial]]]

    def with_voters(self, trials: Sequence[int], voters: Sequence[Voter]) -> Self:
        """The terms of `trials`, each on the votes of one of `voters`."""
        return self._replace(
            voters=list(voters), voter_of=np.arange(len(voters)), terms_of=self.terms_of[list(trials)]
        )
