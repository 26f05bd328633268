"""Trades saved votes in every market, and appraises the runs. Threads, processes and Dask workers do this."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick
from gansignal.signals import Votes
from gansignal.study.evidence import measure_runs, measure_votes
from gansignal.study.portfolio import combined, total_equity
from gansignal.study.scoring import buy_and_hold, score
from gansignal.study.sweeping.casting import unpack_votes
from gansignal.study.sweeping.periods import Period
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.terms import Terms

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Arrays = dict[str, np.ndarray]

FIRST_SEED = "first_"  # a measure so named is the first seed's; any other is a mean over seeds
_BY_MARKET = ("status", "net_profit", "return_pct", "max_drawdown", "recovery_factor", "trades")


class Job(NamedTuple):
    """One signal's votes under some seeds, on the terms of some trials."""

    votes: list[list[bytes]]  # by market and seed
    terms: np.ndarray  # (markets, trials, fields)
    delays: Sequence[int]
    measures_votes: bool  # one job does, of those that share them
    tells_notes: bool  # those of a signal with seeds are too many, and its flags count them


class Appraisal(NamedTuple):
    """What a job gives. Measures are summed over its seeds."""

    runs: Arrays  # the portfolio's: (trials, seeds), and the yearly ones (trials, seeds, years)
    by_market: Arrays  # (markets, trials, seeds)
    measures: Arrays  # (markets, trials, ...)
    vote_measures: Arrays  # (markets, ...)
    notes: list[str]  # of the signal, and of a user's strategy


@dataclasses.dataclass(frozen=True)
class Appraiser:
    period: Period
    strategy: "type[VoteStrategy] | None"

    def whole(self, job: Job, tick: Tick) -> Appraisal:
        (delay,) = job.delays
        accounts, diverged, vote_measures = [], [], []
        notes: list[str] = []
        flags: Arrays = {}  # by seed: raised in any market
        for i, market, votes in self._unpacked(job.votes):
            late = [cast.delayed(delay) for cast in votes] if delay else votes
            accounts.append(score(market, late, job.terms[i], self.strategy, tick, notes))
            diverged.append(np.array([cast.failed for cast in votes])[:, self.period.year_ends[i]])
            for name in votes[0].flags:
                flags[name] = flags.get(name, False) | np.array([cast.flags[name] for cast in votes])
            if job.tells_notes:
                notes += votes[0].notes
            if job.measures_votes:
                vote_measures.append(
                    _summed(measure_votes(market, self.period.span_edges[i], late), len(votes))
                )
            tick(1 / len(job.votes))
        appraisal = self._of_accounts(accounts, np.array(diverged))
        shape = appraisal.runs["status"].shape
        return appraisal._replace(
            runs=appraisal.runs | {name: np.broadcast_to(values, shape) for name, values in flags.items()},
            vote_measures={name: values[:, 0] for name, values in _stacked(vote_measures).items()},
            notes=notes,
        )

    def delayed_returns(self, job: Job, tick: Tick) -> Appraisal:
        """Its only measure is the returns, as (markets, trials, delays, spans)."""
        returns = np.empty((*job.terms.shape[:2], len(job.delays), self.period.span_count), np.float32)
        for i, market, votes in self._unpacked(job.votes):
            for j, delay in enumerate(job.delays):
                accounts = score(
                    market, [cast.delayed(delay) for cast in votes], job.terms[i], self.strategy, tick
                )
                measures = measure_runs(market, self.period.span_edges[i], accounts)
                returns[i, :, j] = _summed(measures, len(votes))["returns"]
                tick(1 / (len(job.votes) * len(job.delays)))
        return Appraisal({}, {}, {"returns": returns}, {}, [])

    def holding(self, terms: list[Terms]) -> Appraisal:
        sound = np.zeros((len(terms), 1, len(self.period.years)), bool)
        return self._of_accounts(self._held(terms), sound)

    def equity(self, votes: list[list[bytes]], terms: list[Terms]) -> pd.DataFrame:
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

    def _of_accounts(self, accounts: list[Accounts], diverged: np.ndarray) -> Appraisal:
        """Each market's accounts go seed by seed. `diverged` is (markets, seeds, by the end of each year)."""
        markets, seeds = self.period.markets, diverged.shape[1]
        diverged = np.repeat(diverged, len(accounts[0].equity) // seeds, axis=1)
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
        measures = map(measure_runs, markets, self.period.span_edges, accounts)
        return Appraisal(
            runs=_by_trial(runs, seeds),
            by_market=_stacked(
                [_by_trial({name: runs[name] for name in _BY_MARKET}, seeds) for runs in alone]
            ),
            measures=_stacked([_summed(measured, seeds) for measured in measures]),
            vote_measures={},
            notes=[],
        )

    def _unpacked(self, votes: list[list[bytes]]) -> Iterator[tuple[int, Market, list[Votes]]]:
        for i, (market, start) in enumerate(zip(self.period.markets, self.period.starts, strict=True)):
            yield i, market, [unpack_votes(packed, start, len(market.times)) for packed in votes[i]]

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


def _figures(accounts: Accounts, bars_a_year: float, diverged: np.ndarray) -> Arrays:
    status = np.where(diverged, "diverged", metrics.statuses(accounts))
    return {"status": status} | metrics.figures(accounts, bars_a_year) | {"units": accounts.units}


def _by_trial(rows: Arrays, seeds: int) -> Arrays:
    """From a row for each run, seed by seed, to (trials, seeds, ...)."""
    return {
        name: values.reshape(seeds, -1, *values.shape[1:]).swapaxes(0, 1) for name, values in rows.items()
    }


def _summed(rows: Arrays, seeds: int) -> Arrays:
    return {
        name: values[:, 0] if name.startswith(FIRST_SEED) else values.sum(axis=1, dtype=np.float32)
        for name, values in _by_trial(rows, seeds).items()
    }


def _stacked(markets: list[Arrays]) -> Arrays:
    return {name: np.stack([arrays[name] for arrays in markets]) for name in (markets[0] if markets else ())}
