"""A sweep's second stage: deals its runs out as jobs, and gathers what they give."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore, part_of
from gansignal.signals import cast_votes
from gansignal.study.scoring import score
from gansignal.study.sweeping.casting import Ballots
from gansignal.study.sweeping.execution import Block, Workshop
from gansignal.study.sweeping.grid import members
from gansignal.study.sweeping.lineup import Lineup
from gansignal.study.sweeping.packing import digest, pack, unpack
from gansignal.study.sweeping.periods import Period
from gansignal.study.sweeping.work import FIRST_SEED, Appraisal, Appraiser, Arrays, Job
from gansignal.trading.terms import Terms

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Method = Callable[[Job, Tick], Appraisal]

# In bars traded. A job's equity stays in the cache, and a block takes about a tenth of a second.
_JOB_BARS, _BLOCK_BARS, _STRATEGY_BARS = 250_000, 2_000_000, 2000


class Scores(NamedTuple):
    """An `Appraisal` of a whole lineup. A trial without seeds has its one run in every seed's place."""

    runs: Arrays
    by_market: Arrays
    measures: Arrays  # means over seeds
    vote_measures: Arrays  # (markets, voters, ...)
    notes: list[str]
    seeded: np.ndarray  # by trial

    @property
    def counted(self) -> np.ndarray:
        """(trials, seeds): true for each run, once."""
        return self.seeded[:, None] | (np.arange(self.runs["status"].shape[1]) == 0)

    def returns(self, trials: np.ndarray) -> np.ndarray:
        """(trials, spans): the mean over seeds and markets, and NaN where a seed diverged."""
        returns = self.measures["returns"][:, trials].mean(axis=0)
        returns[(self.runs["status"][trials] == "diverged").any(axis=1)] = np.nan
        return returns


class _Place(NamedTuple):
    """Where a job's results belong."""

    voter: int
    trials: np.ndarray
    seeds: slice
    seed_count: int  # of all the jobs of these trials


@dataclasses.dataclass(frozen=True)
class Scorer:
    """Scores lineups on one period. Their votes must have been cast."""

    workshop: Workshop
    ballots: Ballots
    appraiser: Appraiser
    seeds: list[int]

    @property
    def period(self) -> Period:
        return self.appraiser.period

    def score(self, lineup: Lineup, tick: Tick) -> Scores:
        return self._run(self.appraiser.whole, lineup, self.seeds, None, tick)

    def replay(
        self,
        lineup: Lineup,
        trials: Sequence[int],
        delays: Sequence[int],
        seed_count: int,
        tick: Tick = ignore,
    ) -> np.ndarray:
        """(markets, trials, delays, spans): the returns with the votes delayed, over the first few seeds."""
        chosen = lineup.with_voters(trials, [lineup.voter(trial) for trial in trials])
        seeds, delays = self.seeds[:seed_count], [int(delay) for delay in delays]
        return self._run(self.appraiser.delayed_returns, chosen, seeds, delays, tick).measures["returns"]

    def holding(self, terms: list[Terms]) -> Scores:
        """Buy-and-hold, as a lineup of one."""
        return Scores(*self.appraiser.holding(terms), seeded=np.array([False]))

    def equity(self, lineup: Lineup, trial: int, seed_place: int) -> pd.DataFrame:
        """The portfolio's in one run, beside buy-and-hold's."""
        voter = lineup.voter(trial)
        votes = self.ballots.load(voter, voter.seeds_among(self.seeds[seed_place : seed_place + 1]))
        return self.appraiser.equity(votes, lineup.terms_by_market(trial))

    def _run(
        self, method: Method, lineup: Lineup, seeds: list[int], delays: list[int] | None, tick: Tick
    ) -> Scores:
        order: list[tuple[str, list[_Place]]] = []
        strategy, period = self.appraiser.strategy, self.period
        author = f"The strategy {strategy.__name__}" if strategy else None
        run_count = np.where(lineup.seeded, len(seeds), 1).sum()
        where = [
            method.__name__,
            period.starts,
            period.span_edges,
            [market.currency for market in period.markets],
        ]
        common = digest(where, self.ballots.digests)

        def missing() -> Iterator[Block]:
            for batch in self._batches(lineup, seeds, delays):
                places, jobs, inputs = zip(*batch, strict=True)
                key, share = digest(common, inputs), sum(map(_run_count, jobs)) / run_count
                block = Block([key], functools.partial(_work, method, jobs), share, author)
                order.append((key, list(places)))
                self.workshop.confirm(block)
                if key in self.workshop.store:
                    tick(share)
                else:
                    yield block

        self.workshop.run(missing(), tick)
        scores = Scores({}, {}, {}, {}, [], lineup.seeded)
        for key, its_places in order:  # not as they finished, so that the sums are repeatable
            for place, appraisal in zip(its_places, unpack(self.workshop.store.load(key)), strict=True):
                _add(scores, place, Appraisal(*appraisal), lineup, len(seeds))
        return scores

    def _batches(
        self, lineup: Lineup, seeds: list[int], delays: list[int] | None
    ) -> Iterator[list[tuple[_Place, Job, str]]]:
        """They depend on the settings alone, so a sweep can carry on with other cores."""
        most = _STRATEGY_BARS if self.appraiser.strategy else _BLOCK_BARS
        batch, bars = [], 0
        for place, job, inputs in self._jobs(lineup, seeds, delays):
            batch.append((place, job, inputs))
            bars += _run_count(job) * len(job.delays) * self.period.bar_count
            if bars >= most:
                yield batch
                batch, bars = [], 0
        if batch:
            yield batch

    def _jobs(
        self, lineup: Lineup, seeds: list[int], delays: list[int] | None
    ) -> Iterator[tuple[_Place, Job, str]]:
        """Each with a digest of its inputs. Votes are loaded only as their turn comes."""
        period = self.period
        if self.appraiser.strategy:
            most_runs = max(1, _STRATEGY_BARS // (period.bar_count * len(delays or [0])))
        else:
            most_runs = max(1, _JOB_BARS // len(period.calendar))
        for i, (voter, trials) in enumerate(zip(lineup.voters, members(lineup.voter_of), strict=True)):
            its_seeds = voter.seeds_among(seeds)
            for first in range(0, len(its_seeds), most_runs):
                some_seeds = its_seeds[first : first + most_runs]
                columns = slice(first, first + len(some_seeds) if voter.signal.seeded else None)
                votes = self.ballots.load(voter, some_seeds)
                cast, at_once = digest(votes), most_runs // len(some_seeds)
                for start in range(0, len(trials), at_once):
                    some = trials[start : start + at_once]
                    job = Job(
                        votes,
                        lineup.terms[:, lineup.terms_of[some]],
                        delays or [voter.delay],
                        start == 0,
                        not voter.signal.seeded,
                    )
                    yield _Place(i, some, columns, len(its_seeds)), job, digest(job._replace(votes=[]), cast)


def rehearsal(market: Market, lineup: Lineup, seed: int, strategy: "type[VoteStrategy]") -> Block:
    """One run that saves nothing, so that a faulty strategy fails before the training, not after it."""
    signal, terms = lineup.voter(0).signal.with_seed(seed), lineup.terms[0, lineup.terms_of[:1]]

    def work(tick: Tick) -> list[bytes]:
        score(market, cast_votes(market, [signal], tick, jobs=1), terms, strategy, tick)
        return []

    return Block([], work, 1, None)


def _run_count(job: Job) -> int:
    return len(job.votes[0]) * job.terms.shape[1]


def _work(method: Method, jobs: Sequence[Job], tick: Tick) -> list[bytes]:
    runs = sum(map(_run_count, jobs))
    return [pack([method(job, part_of(tick, _run_count(job) / runs)) for job in jobs])]


def _add(scores: Scores, place: _Place, appraisal: Appraisal, lineup: Lineup, seed_count: int) -> None:
    markets, trials = len(lineup.terms), len(lineup.voter_of)

    def whole(arrays: Arrays, name: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        if name not in arrays:
            arrays[name] = np.zeros(shape, dtype)
        return arrays[name]

    def mean_of(name: str, values: np.ndarray) -> np.ndarray:
        """What these seeds add to it."""
        return values * (place.seeds.start == 0) if name.startswith(FIRST_SEED) else values / place.seed_count

    for name, values in appraisal.runs.items():
        shape = trials, seed_count, *values.shape[2:]
        whole(scores.runs, name, shape, values.dtype)[place.trials, place.seeds] = values
    for name, values in appraisal.by_market.items():
        shape = markets, trials, seed_count
        whole(scores.by_market, name, shape, values.dtype)[:, place.trials, place.seeds] = values
    for name, values in appraisal.measures.items():
        shape = markets, trials, *values.shape[2:]
        whole(scores.measures, name, shape, values.dtype)[:, place.trials] += mean_of(name, values)
    for name, values in appraisal.vote_measures.items():
        shape = markets, len(lineup.voters), *values.shape[1:]
        whole(scores.vote_measures, name, shape, values.dtype)[:, place.voter] += mean_of(name, values)
    scores.notes[:] = dict.fromkeys([*scores.notes, *appraisal.notes])
