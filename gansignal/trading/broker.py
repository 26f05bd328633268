"""Runs a strategy through backtesting.py, and takes its results over the period alone."""

import contextlib
import threading
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from backtesting import Backtest
from backtesting import backtesting as engine
from backtesting._util import patch

from gansignal.errors import InputError
from gansignal.markets import Prices
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.trading.account import TRADE_COLUMNS, Accounts
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.strategy_file import blamed_on
from gansignal.trading.terms import Terms, needs_highs_and_lows

HISTORY_BARS = 1000  # for the indicators of a user's strategy
_ONE_AT_A_TIME = threading.Lock()  # warning filters belong to the whole process


class Traded(NamedTuple):
    account: Accounts
    trades: pd.DataFrame  # TRADE_COLUMNS, with bars counted from the period's first
    both_levels: int  # bars that reached a trade's stop and its target


class _LastBar(Exception):
    """Leaves a run before backtesting.py's statistics, which take a third of the time and are not used."""


def trade(
    market: Market,
    votes: pd.DataFrame,
    terms: Terms,
    strategy: type[VoteStrategy] = VoteStrategy,
    tick: Tick = ignore,
) -> Traded:
    """Trade the bars that `votes` covers. Its columns reach the strategy beside the prices."""
    prices = market.prices
    first = prices.bars.index.get_loc(votes.index[0])
    history = min(first, 1 if strategy is VoteStrategy else HISTORY_BARS)
    bars = prices.bars.iloc[first - history : first + len(votes)].join(votes)
    supervised = _supervised(strategy, prices, history, tick)
    costs = {"spread": terms.spread, "commission": terms.commission, "margin": 1 / terms.leverage}
    with (
        _ONE_AT_A_TIME,
        patch(engine, "_tqdm", lambda steps, **style: steps),  # it draws bars if tqdm is installed
        warnings.catch_warnings(record=True, action="always") as caught,
        blamed_on(strategy),
        contextlib.suppress(_LastBar),
    ):
        Backtest(bars, supervised, cash=terms.cash, **costs).run(**_parameters(strategy, terms))
    dropped = sum("canceled" in str(warning.message) for warning in caught)

    run = supervised.instance
    ruined = 0 < run._last_seen < len(bars) - 1  # backtesting.py stops without a word
    last = run._last_seen + 1 if ruined else len(bars) - 1
    trades = _trade_list(run, terms, last, bars["Close"].iloc[last], ruined)
    equity = run._equities
    if ruined:  # backtesting.py shows 0, however deep the loss
        equity[last:] = terms.cash + trades[:, TRADE_COLUMNS.index("pnl")].sum()
    trades[:, :2] -= history
    entry_bar, exit_bar, size, *_, still_open = trades.T
    mean_units = size @ (exit_bar + still_open - entry_bar) / (len(votes) - 1)
    account = Accounts(
        equity[None, history:], np.array([len(trades)]), np.array([dropped]), np.array([mean_units])
    )
    return Traded(account, pd.DataFrame(trades, columns=TRADE_COLUMNS), _both_levels(run, bars))


def _parameters(strategy: type[VoteStrategy], terms: Terms) -> dict[str, Any]:
    """The terms that the strategy takes. What a subclass sets for itself stands."""
    defaults = vars(VoteStrategy)
    return {
        name: value
        for name, value in terms._asdict().items()
        if name in defaults and getattr(strategy, name) == defaults[name]
    }


def _supervised(strategy: Any, prices: Prices, history: int, tick: Tick) -> Any:
    """The strategy, kept to the period and to orders that the prices can test, with its equity recorded."""

    class Supervised(strategy):
        def init(self) -> None:
            Supervised.instance, self._equities, self._last_seen = (
                self,
                np.full(len(self.data), self.equity, float),
                0,
            )
            super().init()
            # backtesting.py skips the bars on which an indicator warms up, so this one skips the history.
            warming_up = np.where(np.arange(len(self.data)) < history - 1, np.nan, 0)
            self._history = self.I(lambda: warming_up, plot=False, overlay=False)

        def next(self) -> None:
            self._last_seen = bar = len(self.data) - 1
            self._equities[bar] = self.equity
            if bar == len(self._equities) - 1:
                raise _LastBar
            super().next()
            if prices.close_only and any(
                order.stop or order.limit or order.sl or order.tp for order in self.orders
            ):
                raise InputError(f"{strategy.__name__}'s stop or limit order {needs_highs_and_lows(prices)}")
            tick(0)

    return Supervised


def _trade_list(run: VoteStrategy, terms: Terms, last: int, close: float, ruined: bool) -> np.ndarray:
    rows = [
        (own.entry_bar, own.exit_bar, own.size, own.entry_price, own.exit_price, own.pl, False)
        for own in run.closed_trades
    ]
    for own in run.trades:  # still open, or overlooked when backtesting.py closed a ruined account
        fees = abs(own.size) * terms.commission * (own.entry_price + (close if ruined else 0))
        pnl = own.size * (close - own.entry_price) - fees
        rows.append((own.entry_bar, last, own.size, own.entry_price, close, pnl, not ruined))
    return np.array(rows, float).reshape(-1, len(TRADE_COLUMNS))


def _both_levels(run: VoteStrategy, bars: pd.DataFrame) -> int:
    count, (opens, highs, lows) = 0, (bars[name].to_numpy() for name in ("Open", "High", "Low"))
    for own in run.closed_trades:
        if own.sl and own.tp:
            bar, worse = own.exit_bar, min if own.is_long else max
            reached = lows[bar] <= min(own.sl, own.tp) and highs[bar] >= max(own.sl, own.tp)
            count += bool(reached and own.exit_price == worse(opens[bar], own.sl))
    return count
