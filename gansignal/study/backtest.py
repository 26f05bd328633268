"""One backtest: some schedules side by side, through backtesting.py, against buy-and-hold."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.gan import Outputs
from gansignal.parallel import Tick, ignore, part_of
from gansignal.settings import Settings
from gansignal.study.intervals import Interval, total_interval
from gansignal.study.market import Market
from gansignal.study.outcomes import BacktestResult, Outcome, ScheduleRun
from gansignal.study.scoring import buy_and_hold, score
from gansignal.study.voting import collect_votes, diagnose, divergence, vote_table
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.trading.broker import trade
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.strategy_file import fingerprint
from gansignal.trading.terms import Terms
from gansignal.trading.votes import Votes

OTHER_SEEDS = 7
_FREE_LANES = 16  # a constant, not this processor's width, so that every machine gives the same output
_SPARE_WORK = 5e9  # weights x steps x lanes that other seeds may add: about a second


def backtest(
    market: Market,
    settings: Settings,
    schedules: Sequence[str],
    strategy: type[VoteStrategy] | None,
    tick: Tick = ignore,
) -> BacktestResult:
    terms = market.terms(settings)
    seed_count = 1 + OTHER_SEEDS * _seeds_are_cheap(market, settings, len(schedules))
    seeds = settings.seeds_from_own(seed_count)
    models = [dataclasses.replace(settings, schedule=name, seed=seed) for name in schedules for seed in seeds]
    votes, outputs = collect_votes(market, models, part_of(tick, 0.9))

    runs, diverged = [], {}
    for i in range(0, len(models), seed_count):
        if votes[i].diverged[-1]:
            diverged[models[i].schedule] = divergence(models[i])
        else:
            losses = _losses(outputs, slice(i * settings.ensemble, (i + 1) * settings.ensemble))
            runs.append(
                _run(market, models[i], terms, votes[i : i + seed_count], losses, strategy, len(schedules))
            )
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


def _seeds_are_cheap(market: Market, settings: Settings, schedules: int) -> bool:
    lanes = schedules * settings.ensemble
    added = (1 + OTHER_SEEDS) * lanes - _FREE_LANES * math.ceil(lanes / _FREE_LANES)
    steps = (
        (len(market.times) + settings.warmup) * settings.epochs * min(settings.epoch_samples, settings.window)
    )
    return added * settings.hidden * (settings.lags + 2) * steps / settings.retrain_every < _SPARE_WORK


def _losses(outputs: Outputs, members: slice) -> np.ndarray:
    return np.array([outputs.generator_loss[members], outputs.discriminator_loss[members]]).mean(axis=1)


def _run(
    market: Market,
    model: Settings,
    terms: Terms,
    seeds: list[Votes],
    losses: np.ndarray,
    strategy: type[VoteStrategy] | None,
    tried: int,
) -> ScheduleRun:
    own, *others = seeds
    votes = vote_table(own, market.times)
    account, trades, both_levels = trade(market.prices, votes, terms, strategy or VoteStrategy)
    figures, equity, trades, interval = _appraise(market, terms, account, trades, tried)
    figures["both_levels_bars"] = both_levels
    profits = [
        math.nan
        if other.diverged[-1]
        else float(score(market, [other], np.array([terms]), strategy).equity[0, -1] - terms.cash)
        for other in others
    ]
    notes = diagnose(own, model) + _trading_notes(figures, own)
    return ScheduleRun(
        model.schedule, figures, equity, trades, interval, notes, votes, model.rates, losses, profits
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
