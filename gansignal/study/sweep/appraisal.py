"""Trades saved votes in every market, and measures the runs. Threads, processes and Dask workers do this."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick
from gansignal.signals import Votes
from gansignal.study.portfolio import combined, total_equity
from gansignal.study.scoring import buy_and_hold, score
from gansignal.study.sweep.periods import Period, by_span
from gansignal.study.sweep.saved_votes import PackedVotes, unpack_votes
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.terms import Terms

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Arrays = dict[str, np.ndarray]

_BY_MARKET = ("status", "net_profit", "return_pct", "max_drawdown", "recovery_factor", "trades")


class Job(NamedTuple):
    """A piece of a plan: one signal's votes under some seeds, on the terms of some trials."""

    votes: PackedVotes
    terms: np.ndarray  # (markets, trials, fields)
    delays: list[int]
    seeded: bool
    seed_count: int  # in all the signal's jobs together
    has_first_seed: bool
    has_first_trial: bool  # jobs that share votes measure them only once

    @property
    def run_count(self) -> int:
        return len(self.votes[0]) * self.terms.shape[1]


class Scores(NamedTuple):
    """Of a job, or of a whole plan. There, a trial without seeds has its one run in every seed's column.

    Measures are means over the seeds, and a job gives its own seeds' part of them.
    """

    runs: Arrays  # the portfolio's figures: (trials, seeds), and the yearly ones (trials, seeds, years)
    by_market: Arrays  # (markets, trials, seeds)
    measures: Arrays  # of the accounts: (markets, trials, ...)
    vote_measures: Arrays  # (markets, signals, ...)
    notes: list[str]  # of the signals, and of a user's strategy
    seeded: np.ndarray  # (trials,)

    @property
    def is_run(self) -> np.ndarray:
        """(trials, seeds): true once for each run."""
        return self.seeded[:, None] | (np.arange(self.runs["status"].shape[1]) == 0)

    def returns(self, trials: np.ndarray) -> np.ndarray:
        """(trials, spans): the mean over seeds and markets, and NaN where a seed diverged."""
        returns = self.measures["returns"][:, trials].mean(axis=0)
        returns[(self.runs["status"][trials] == "diverged").any(axis=1)] = np.nan
        return returns


@dataclasses.dataclass(frozen=True)
class Appraiser:
    period: Period
    strategy: "type[VoteStrategy] | None"

    def scores(self, job: Job, tick: Tick) -> Scores:
        (delay,) = job.delays
        accounts, diverged, vote_measures = [], [], []
        notes: list[str] = []
        flags: Arrays = {}  # by seed: raised in any market
        for i, market, votes in self._unpacked(job.votes):
            traded = [cast.delayed(delay) for cast in votes] if delay else votes
            accounts.append(score(market, traded, job.terms[i], self.strategy, tick, notes))
            diverged.append(np.array([cast.failed for cast in votes])[:, self.period.year_ends[i]])
            for name in votes[0].flags:
                flags[name] = flags.get(name, False) | np.array([cast.flags[name] for cast in votes])
            if not job.seeded:  # a seeded signal's notes are too many, and its flags count them
                notes += votes[0].notes
            if job.has_first_trial:
                vote_measures.append(self._measure_votes(i, traded, job))
            tick(1 / len(job.votes))
        scores = self._of_accounts(accounts, np.array(diverged), job.seed_count)
        shape = scores.runs["status"].shape
        return scores._replace(
            runs=scores.runs | {name: np.broadcast_to(values, shape) for name, values in flags.items()},
            vote_measures=_stacked(vote_measures),
            notes=notes,
            seeded=np.full(shape[0], job.seeded),
        )

    def delayed_returns(self, job: Job, tick: Tick) -> Scores:
        """Quicker than `scores`, as it measures only the returns: (markets, trials, delays, spans)."""
        trial_count = job.terms.shape[1]
        returns = np.empty((len(job.votes), trial_count, len(job.delays), self.period.span_count), np.float32)
        for i, market, votes in self._unpacked(job.votes):
            for j, delay in enumerate(job.delays):
                late = [cast.delayed(delay) for cast in votes]
                measures = self._measure_runs(i, score(market, late, job.terms[i], self.strategy, tick))
                returns[i, :, j] = _part_of_means(measures, len(votes), job.seed_count)["returns"]
                tick(1 / (len(job.votes) * len(job.delays)))
        return Scores({}, {}, {"returns": returns}, {}, [], np.full(trial_count, job.seeded))

    def holding(self, terms: list[Terms]) -> Scores:
        """Buy-and-hold on each market's `terms`, as one trial without seeds."""
        diverged = np.zeros((len(terms), 1, len(self.period.years)), bool)
        return self._of_accounts(self._held(terms), diverged, seed_count=1)

    def equity(self, votes: PackedVotes, terms: list[Terms]) -> pd.DataFrame:
        """Of one run, and of buy-and-hold."""
        run = [
            score(market, cast, np.array([terms[i]], float), self.strategy)
            for i, market, cast in self._unpacked(votes)
        ]
        curves = {
            name: total_equity(self.period.markets, [account.equity[0] for account in accounts])
            for name, accounts in {"portfolio": run, "buy-and-hold": self._held(terms)}.items()
        }
        return pd.DataFrame(curves, index=self.period.calendar)

    def _held(self, terms: list[Terms]) -> list[Accounts]:
        return [traded.account for traded in map(buy_and_hold, self.period.markets, terms)]

    def _unpacked(self, votes: PackedVotes) -> Iterator[tuple[int, Market, list[Votes]]]:
        for i, (market, start) in enumerate(zip(self.period.markets, self.period.starts, strict=True)):
            bars = len(market.times)
            yield i, market, [unpack_votes(packed, start, bars) for packed in votes[i]]

    def _of_accounts(self, accounts: list[Accounts], diverged: np.ndarray, seed_count: int) -> Scores:
        """Each market's accounts go seed by seed. `diverged` is (markets, seeds, by the end of each year)."""
        markets, seeds = self.period.markets, diverged.shape[1]
        trial_count = len(accounts[0].equity) // seeds
        diverged = np.repeat(diverged, trial_count, axis=1)
        alone = [
            _figures(account, market.yearly_bars, failed[:, -1])
            for market, account, failed in zip(markets, accounts, diverged, strict=True)
        ]
        if len(markets) == 1:
            portfolio, runs = accounts[0], alone[0]
        else:
            portfolio = combined(markets, accounts)
            runs = _figures(portfolio, self.period.yearly_bars, diverged[..., -1].max(axis=0))
            runs["ruined_markets"] = np.sum([account.ruined for account in accounts], axis=0)
        runs = runs | {"ruin_bar": portfolio.ruin_bar} | self._by_year(portfolio.equity, diverged.max(axis=0))
        by_market = ({name: figures[name] for name in _BY_MARKET} for figures in alone)
        measures = itertools.starmap(self._measure_runs, enumerate(accounts))
        return Scores(
            runs=_by_trial(runs, seeds),
            by_market=_stacked([_by_trial(rows, seeds) for rows in by_market]),
            measures=_stacked([_part_of_means(rows, seeds, seed_count) for rows in measures]),
            vote_measures={},
            notes=[],
            seeded=np.zeros(trial_count, bool),
        )

    def _by_year(self, equity: np.ndarray, diverged: np.ndarray) -> Arrays:
        """A run counts as worst from the year in which it fails, and no earlier: that would look ahead."""
        edges = self.period.year_edges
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

    def _measure_runs(self, market: int, accounts: Accounts) -> Arrays:
        """What the verdict needs, with a row for each run."""
        return {
            "returns": by_span(metrics.bar_returns(accounts.equity), self.period.span_edges[market]),
            "exposures": np.column_stack([accounts.long_exposure, accounts.short_exposure]),
        }

    def _measure_votes(self, market: int, votes: Sequence[Votes], job: Job) -> Arrays:
        """What `verdict.evidence.Forecasts` needs, as one row. A missing forecast is one of no change."""
        edges, vote = self.period.span_edges[market], np.array([cast.vote[:-1] for cast in votes])
        forecasts = np.zeros(vote.shape)
        for row, cast in zip(forecasts, votes, strict=True):
            if cast.forecast is not None:
                row[:] = cast.forecast[:-1]
        forecasts[~np.isfinite(forecasts)] = 0
        products = forecasts * self.period.moves[market] if forecasts.any() else forecasts
        by_seed = {
            "products": by_span(products, edges),
            "squares": by_span(forecasts**2, edges),
            "hits": (products > 0).sum(axis=1),
            "calls": (products != 0).sum(axis=1),
            "votes_cast": np.count_nonzero(vote, axis=1),
        }
        sides = {"first_seed_sides": np.sign([votes[0].vote[edges[:-1]]])} if job.has_first_seed else {}
        return _part_of_means(by_seed, len(votes), job.seed_count) | sides


def _figures(accounts: Accounts, bars_a_year: float, diverged: np.ndarray) -> Arrays:
    status = np.where(diverged, "diverged", metrics.statuses(accounts))
    return {"status": status} | metrics.figures(accounts, bars_a_year) | {"units": accounts.units}


def _by_trial(rows: Arrays, seeds: int) -> Arrays:
    """From a row for each run, seed by seed, to (trials, seeds, ...)."""
    return {
        name: values.reshape(seeds, -1, *values.shape[1:]).swapaxes(0, 1) for name, values in rows.items()
    }


def _part_of_means(rows: Arrays, seeds: int, seed_count: int) -> Arrays:
    """(trials, ...): what these `seeds` add to the means over `seed_count` of them."""
    by_trial = _by_trial(rows, seeds)
    return {name: values.sum(axis=1, dtype=np.float32) / seed_count for name, values in by_trial.items()}


def _stacked(markets: list[Arrays]) -> Arrays:
    return {name: np.stack([arrays[name] for arrays in markets]) for name in (markets[0] if markets else ())}
