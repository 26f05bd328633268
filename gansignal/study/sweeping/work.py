"""Trains and scores one block. This is all that a thread or a Dask worker does."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, part_of
from gansignal.signals import Votes, cast_votes
from gansignal.study.scoring import score
from gansignal.study.sweeping.plan import Block, Job
from gansignal.trading import metrics
from gansignal.trading.account import Accounts

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Arrays = dict[str, np.ndarray]

_MOST_SPANS, _FEWEST_SPANS, _MOST_CELLS = 1024, 32, 30_000_000
_CELLS_AT_ONCE = 250_000  # of equity, so that it stays in the cache


@dataclasses.dataclass(frozen=True)
class Worker:
    market: Market
    settings_count: int
    strategy: "type[VoteStrategy] | None"

    @cached_property
    def span_edges(self) -> np.ndarray:
        """The bars between which the verdict's returns are taken: all of them, unless that is too many."""
        steps = len(self.market.times) - 1
        spans = min(steps, _MOST_SPANS, max(_MOST_CELLS // self.settings_count, _FEWEST_SPANS))
        return np.arange(spans + 1) * steps // spans

    @cached_property
    def year_edges(self) -> np.ndarray:
        """The first bar, then each year's last."""
        years = self.market.times.year.to_numpy()
        return np.unique([0, *np.flatnonzero(np.diff(years)), len(years) - 1])

    def __call__(self, block: Block, tick: Tick) -> Arrays:
        """Arrays with a row for each run; those named summed_ have one for each setting of each job."""
        signals = [signal for job in block for signal in job.signals]
        training_share = 0.5 if self.strategy else 1
        cast = iter(cast_votes(self.market, signals, part_of(tick, training_share), jobs=1))
        run_count = sum(len(job.seeds) * len(job.settings) for job in block)
        parts = []
        for job in block:
            for part in self.score_all(job, [next(cast).delayed(job.delay) for _ in job.signals], tick):
                parts.append(part)
                tick((1 - training_share) * len(part["setting"]) / run_count)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def score_all(self, job: Job, votes: list[Votes], tick: Tick) -> Iterator[Arrays]:
        at_once = 1 if self.strategy else max(1, _CELLS_AT_ONCE // (len(votes) * len(self.market.times)))
        diverged = np.array([cast.failed for cast in votes])[:, self.year_edges[1:]]
        for start in range(0, len(job.settings), at_once):
            settings, terms = job.settings[start : start + at_once], job.terms[start : start + at_once]
            accounts = score(self.market, votes, terms, self.strategy, tick)
            marks = accounts.equity[:, self.span_edges].reshape(len(votes), len(settings), -1)
            yield {
                "setting": np.tile(settings, len(votes)),
                "seed": np.repeat(job.seeds, len(settings)),
                **self.appraise(accounts, np.repeat(diverged, len(settings), axis=0)),
                "deaf_discriminator": np.repeat(
                    [cast.flags.get("deaf_discriminator", False) for cast in votes], len(settings)
                ),
                "summed_setting": settings,
                "summed_returns": metrics.bar_returns(marks).sum(axis=0).astype(np.float32),
                "summed_units": accounts.mean_units.reshape(len(votes), -1).sum(axis=0),
            }

    def appraise(self, accounts: Accounts, diverged: np.ndarray) -> Arrays:
        """`diverged` says of each run whether it had by each year's end."""
        status = np.where(diverged[:, -1], "diverged", metrics.statuses(accounts))
        figures = metrics.figures(accounts, self.market.yearly_bars)
        return {"status": status} | figures | self._by_year(accounts.equity, diverged)

    def _by_year(self, equity: np.ndarray, diverged: np.ndarray) -> Arrays:
        """A run counts as worst from the year in which it fails, and no earlier: that would look ahead."""
        edges = self.year_edges
        if len(edges) == 2:
            return {}
        years = [
            metrics.profit_figures(equity[:, begin : end + 1]) for begin, end in itertools.pairwise(edges)
        ]
        failed = diverged | (equity[:, edges[1:]] <= 0)
        return {
            f"yearly_{name}": np.where(failed, -np.inf, np.transpose([year[name] for year in years]))
            for name in ("net_profit", "recovery_factor")
        }
