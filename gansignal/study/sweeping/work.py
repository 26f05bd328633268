"""Trains and scores one block. This is all that a thread or a Dask worker does."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gansignal.parallel import Tick, part_of
from gansignal.study.market import Market
from gansignal.study.scoring import score
from gansignal.study.sweeping.plan import Block, Job, Use
from gansignal.study.voting import members, train_all
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.votes import Votes, cast_votes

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
        runs = [run for job in block for seed in job.seeds for run in members(job.run, seed, job.ensemble)]
        training_share = 0.5 if self.strategy else 1
        outputs = train_all(self.market, runs, part_of(tick, training_share), jobs=1)
        run_count = sum(len(job.seeds) * len(use.settings) for job in block for use in job.uses)
        parts, lane = [], 0
        for job in block:
            teams = [
                slice(lane + i * job.ensemble, lane + (i + 1) * job.ensemble) for i in range(len(job.seeds))
            ]
            lane = teams[-1].stop
            for use in job.uses:
                votes = [_delayed(cast_votes(outputs, team, use.agreement), use.delay) for team in teams]
                for part in self.score_all(job, use, votes, tick):
                    parts.append(part)
                    tick((1 - training_share) * len(part["setting"]) / run_count)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def score_all(self, job: Job, use: Use, votes: list[Votes], tick: Tick) -> Iterator[Arrays]:
        at_once = 1 if self.strategy else max(1, _CELLS_AT_ONCE // (len(votes) * len(self.market.times)))
        diverged = np.array([cast.diverged for cast in votes])[:, self.year_edges[1:]]
        for start in range(0, len(use.settings), at_once):
            settings, terms = use.settings[start : start + at_once], use.terms[start : start + at_once]
            accounts = score(self.market, votes, terms, self.strategy, tick)
            marks = accounts.equity[:, self.span_edges].reshape(len(votes), len(settings), -1)
            yield {
                "setting": np.tile(settings, len(votes)),
                "seed": np.repeat(job.first_seed + np.arange(len(votes)), len(settings)),
                **self.appraise(accounts, np.repeat(diverged, len(settings), axis=0)),
                "deaf_discriminator": np.repeat([cast.deaf for cast in votes], len(settings)),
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


def _delayed(votes: Votes, bars: int) -> Votes:
    if not bars:
        return votes
    return Votes._make([*(np.pad(values[:-bars], (bars, 0)) for values in votes[:4]), *votes[4:]])
