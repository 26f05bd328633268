"""One backtest: a signal, or the GAN's schedules side by side, on one market or several."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, core_count, ignore, on_threads, part_of
from gansignal.settings import Settings
from gansignal.settings.users_object import UsersObject
from gansignal.signals import Signal, Votes, cast_votes, signal_for
from gansignal.study import portfolio, workload
from gansignal.study.findings import divergence
from gansignal.study.outcomes import BacktestResult, Outcome, Run
from gansignal.study.scoring import buy_and_hold, score, trade_one
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.terms import Terms, terms_for
from gansignal.trading.users_strategy import fingerprint

OTHER_SEEDS = 7
_SPARE_SECONDS = 1.5  # what other seeds may add
_MOST_BARS_FOR_THE_BROKER = 3000  # past this the plain rule takes the ledger, which trades alike
_BYTES_A_BAR = 250  # that a run's votes, equity and orders take


class _MarketTerms(NamedTuple):
    market: Market
    terms: Terms


def backtest(
    markets: Sequence[Market],
    settings: Settings,
    schedules: Sequence[str | UsersObject],
    strategy: type[VoteStrategy] | None,
    tick: Tick = ignore,
) -> BacktestResult:
    sub_account = portfolio.sub_account(settings, len(markets))
    accounts = [_MarketTerms(market, terms_for(market, sub_account)) for market in markets]
    signals = _signals(settings, schedules)
    seeds = _affordable_seeds(markets, signals, settings)
    seeded = [signal.with_seed(seed) for signal in signals for seed in seeds]
    all_votes = _cast(markets, seeded, part_of(tick, 0.9))

    runs, diverged = [], {}
    for i, signal in enumerate(signals):
        by_seed = all_votes[i * len(seeds) : (i + 1) * len(seeds)]
        if failures := [votes.failure for votes in by_seed[0] if votes.failed[-1]]:
            diverged[signal.label] = failures[0]
        else:
            runs.append(_run(accounts, signal, by_seed, strategy, tried=len(signals)))
        tick(0.1 / len(signals))
    if not runs:
        raise InputError(divergence(diverged, len(signals)))
    return BacktestResult(
        settings=settings,
        markets=list(markets),
        signals=signals,
        schedules={signal.label: schedule for signal, schedule in zip(signals, schedules, strict=False)},
        runs=runs,
        diverged=diverged,
        buy_and_hold=Outcome.of("buy-and-hold", [buy_and_hold(*account) for account in accounts]),
        strategy_digest=fingerprint(strategy) if strategy else None,
    )


def _signals(settings: Settings, schedules: Sequence[str | UsersObject]) -> list[Signal]:
    """One for each schedule, unless the signal has no use for one."""
    first, *others = (dataclasses.replace(settings, schedule=schedule) for schedule in schedules)
    signal = signal_for(first)
    return [signal, *map(signal_for, others)] if "schedule" in signal.reads else [signal]


def _affordable_seeds(markets: Sequence[Market], signals: list[Signal], settings: Settings) -> list[int]:
    """The settings' seed, and the next few too if they add little time."""
    seeds, kind = settings.first_seeds(1 + OTHER_SEEDS), type(signals[0])
    seeded = [signal.with_seed(seed) for signal in signals for seed in seeds]
    added = sum(kind.seconds(market, seeded) - kind.seconds(market, signals) for market in markets)
    return seeds if kind.seeded and added < _SPARE_SECONDS else [settings.seed]


def _cast(markets: Sequence[Market], signals: list[Signal], tick: Tick) -> list[list[Votes]]:
    """The votes of each signal, on each market."""
    first = signals[0]
    for market in markets:
        market.require_history(first.history)
    bars = sum(len(market.times) for market in markets)
    workload.require_memory(_BYTES_A_BAR * bars * len(signals), "Use a shorter period, or fewer schedules.")
    # A user's code may not be safe on threads.
    threads = min(len(markets), core_count()) if first.identity else 1
    cores = max(threads, sum(1 for _ in first.batches(signals)))
    workload.announce(sum(first.seconds(market, signals) for market in markets), cores)
    tick = part_of(tick, 1 / len(markets))
    if threads == 1:
        by_market = [cast_votes(market, signals, tick) for market in markets]
    else:

        def cast_on(i: int, tick: Tick) -> list[Votes]:
            return cast_votes(markets[i], signals, tick, jobs=core_count() // threads)

        with contextlib.closing(on_threads(cast_on, range(len(markets)), tick, threads)) as finished:
            by_market = [votes for _, votes in sorted(finished)]
    return [list(votes) for votes in zip(*by_market, strict=True)]


def _run(
    accounts: list[_MarketTerms],
    signal: Signal,
    by_seed: list[list[Votes]],
    strategy: type[VoteStrategy] | None,
    tried: int,
) -> Run:
    market_votes, *other_seeds = by_seed
    bars = tried * sum(len(account.market.times) for account in accounts)
    rules = strategy or (VoteStrategy if bars <= _MOST_BARS_FOR_THE_BROKER else None)
    sub_accounts = [
        trade_one(market, votes, terms, rules)
        for (market, terms), votes in zip(accounts, market_votes, strict=True)
    ]
    filled_late = None
    if not signal.checked_for_look_ahead:
        filled_late = _profit(accounts, [votes.delayed(1) for votes in market_votes], strategy)
    return Run(
        **vars(Outcome.of(signal.label, sub_accounts, tried)),
        signal=signal,
        market_votes=market_votes,
        other_seeds=[_profit(accounts, votes, strategy) for votes in other_seeds],
        filled_late=filled_late,
    )


def _profit(
    accounts: list[_MarketTerms], market_votes: list[Votes], strategy: type[VoteStrategy] | None
) -> float:
    """NaN if training diverged."""
    if any(votes.failed[-1] for votes in market_votes):
        return math.nan
    return math.fsum(
        score(market, [votes], np.array([terms], float), strategy).equity[0, -1] - terms.cash
        for (market, terms), votes in zip(accounts, market_votes, strict=True)
    )
