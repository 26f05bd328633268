"""One backtest: some schedules side by side, through backtesting.py, against buy-and-hold."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore, part_of
from gansignal.settings import Settings
from gansignal.signals import Signal, Votes, cast_votes, signal_for
from gansignal.study.outcomes import BacktestResult, Outcome, ScheduleRun
from gansignal.study.scoring import buy_and_hold, score
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.broker import trade
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.strategy_file import fingerprint
from gansignal.trading.terms import Terms, terms_for
from gansignal.verdict.intervals import Interval, total_interval

OTHER_SEEDS = 7
_SPARE_SECONDS = 1  # what other seeds may add


def backtest(
    market: Market,
    settings: Settings,
    schedules: Sequence[str],
    strategy: type[VoteStrategy] | None,
    tick: Tick = ignore,
) -> BacktestResult:
    terms = terms_for(market, settings)
    signals = [signal_for(dataclasses.replace(settings, schedule=name)) for name in schedules]
    seeds = settings.seeds_from_own(1 + OTHER_SEEDS)
    seeded = [signal.with_seed(seed) for signal in signals for seed in seeds]
    kind = type(signals[0])
    if kind.seconds(market, seeded) - kind.seconds(market, signals) >= _SPARE_SECONDS:
        seeded, seeds = signals, seeds[:1]
    votes = cast_votes(market, seeded, part_of(tick, 0.9))

    runs, diverged = [], {}
    for i, signal in enumerate(signals):
        own = votes[i * len(seeds) : (i + 1) * len(seeds)]
        if own[0].failed[-1]:
            diverged[signal.label] = own[0].failure
        else:
            runs.append(_run(market, signal, terms, own, strategy, len(schedules)))
        tick(0.1 / len(schedules))
    if not runs:
        raise InputError(diverged[schedules[0]])
    holding = Outcome(
        "buy-and-hold", *_appraise(market, terms, *buy_and_hold(market, terms), tried=1), notes=[]
    )
    return BacktestResult(
        settings,
        market,
        tuple(schedules),
        runs,
        diverged,
        holding,
        fingerprint(strategy) if strategy else None,
    )


def _run(
    market: Market,
    signal: Signal,
    terms: Terms,
    seeds: list[Votes],
    strategy: type[VoteStrategy] | None,
    tried: int,
) -> ScheduleRun:
    own, *others = seeds
    votes = own.table(market.times)
    account, trades, both_levels = trade(market, votes, terms, strategy or VoteStrategy)
    figures, equity, trades, interval = _appraise(market, terms, account, trades, tried)
    figures["both_levels_bars"] = both_levels
    profits = [
        math.nan
        if other.failed[-1]
        else float(score(market, [other], np.array([terms]), strategy).equity[0, -1] - terms.cash)
        for other in others
    ]
    notes = [*own.notes, *_trading_notes(figures, own)]
    return ScheduleRun(
        signal.label,
        figures,
        equity,
        trades,
        interval,
        notes,
        votes,
        signal.rates,
        np.array([*own.losses.values()]),
        profits,
    )


def _appraise(
    market: Market, terms: Terms, account: Accounts, trades: pd.DataFrame, tried: int
) -> tuple[dict[str, Any], np.ndarray, pd.DataFrame, Interval]:
    equity = account.equity[0]
    found = {"status": metrics.statuses(account)} | metrics.figures(account, market.yearly_bars)
    figures = {name: values[0].item() for name, values in found.items()} | {"units": terms.units}
    listed = pd.DataFrame(
        {
            "entry_time": market.times[trades["entry_bar"].to_numpy(int)],
            "entry_price": trades["entry_price"],
            "exit_time": market.times[trades["exit_bar"].to_numpy(int)],
            "exit_price": trades["exit_price"],
            "size": trades["size"].astype("int64"),
            "pnl": trades["pnl"],
            "open": trades["open"].astype(bool),
        }
    )
    interval = total_interval(metrics.bar_returns(equity), tried)
    return figures | metrics.tester_figures(equity, trades), equity, listed, interval


def _trading_notes(figures: dict[str, Any], votes: Votes) -> list[str]:
    notes = []
    if figures["status"] == "ruined":
        notes.append("The account was ruined, and trading stopped there.")
    if figures["dropped_orders"]:
        notes.append(
            f"Orders dropped for lack of margin, or for a size of zero: {figures['dropped_orders']}."
        )
    elif figures["trades"] == 0 and votes.vote.any():
        strongest = np.abs(votes.vote).max()
        notes.append(f"It voted but never traded. Its strongest vote was {strongest}: see open_threshold.")
    if figures["both_levels_bars"]:
        notes.append(
            f"Bars that reached both stop and target, counted as stops: {figures['both_levels_bars']}."
        )
    return notes
