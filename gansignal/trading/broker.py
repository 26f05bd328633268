"""Runs a strategy through backtesting.py, and takes its results over the period alone."""

import threading
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from backtesting import Backtest
from backtesting import backtesting as engine
from backtesting._util import patch

from gansignal.errors import InputError
from gansignal.parallel import Tick, ignore
from gansignal.prices import Prices
from gansignal.trading.account import TRADE_COLUMNS, Accounts
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.strategy_file import blamed_on
from gansignal.trading.terms import Terms, needs_highs_and_lows

HISTORY_BARS = 1000  # for the indicators of a user's strategy
_TICK_BARS = 1000
_ONE_AT_A_TIME = threading.Lock()  # warning filters belong to the whole process


class Traded(NamedTuple):
    account: Accounts
    trades: pd.DataFrame  # TRADE_COLUMNS, with bars counted from the period's first
    both_levels: int  # bars that reached a trade's stop and its target


def trade(
    prices: Prices,
    votes: pd.DataFrame,
    terms: Terms,
    strategy: type[VoteStrategy] = VoteStrategy,
    tick: Tick = ignore,
) -> Traded:
    """Trade the bars that `votes` covers. Its columns reach the strategy beside the prices."""
    first = prices.bars.index.get_loc(votes.index[0])
    history = min(first, 1 if strategy is VoteStrategy else HISTORY_BARS)
    bars = prices.bars.iloc[first - history : first + len(votes)].join(votes)
    parameters = {name: value for name, value in terms._asdict().items() if name in vars(VoteStrategy)}
    # What a subclass sets for itself stands.
    parameters = {
        name: value
        for name, value in parameters.items()
        if getattr(strategy, name) == getattr(VoteStrategy, name)
    }

    no_bars = patch(engine, "_tqdm", lambda steps, **style: steps)  # it draws them if tqdm is installed
    with _ONE_AT_A_TIME, no_bars, warnings.catch_warnings(record=True) as caught, blamed_on(strategy):
        warnings.simplefilter("always")
        costs = {"spread": terms.spread, "commission": terms.commission, "margin": 1 / terms.leverage}
        stats = Backtest(bars, _guarded(strategy, prices, tick), cash=terms.cash, **costs).run(**parameters)
    dropped = sum("canceled" in str(warning.message) for warning in caught)

    equity = stats["_equity_curve"]["Equity"].to_numpy()[history:].copy()
    ruined = equity <= 0
    last = int(ruined.argmax()) if ruined.any() else len(equity) - 1
    trades = _trade_list(
        stats["_strategy"], terms, history, last, bars["Close"].iloc[history + last], ruined.any()
    )
    equity[ruined] = terms.cash + trades["pnl"].sum()  # backtesting.py shows 0, however deep the loss
    bars_held = trades["exit_bar"] + trades["open"] - trades["entry_bar"]
    mean_units = (trades["size"] * bars_held).sum() / (len(equity) - 1)
    account = Accounts(equity[None], np.array([len(trades)]), np.array([dropped]), np.array([mean_units]))
    return Traded(account, trades, _both_levels(stats["_trades"], bars))


def _guarded(strategy: Any, prices: Prices, tick: Tick) -> type[VoteStrategy]:
    """The strategy, kept to the period and to orders that the prices can test."""

    class Guarded(strategy):
        def next(self) -> None:
            if len(self.data) % _TICK_BARS == 0:
                tick(0)
            if not self.in_period:
                return
            super().next()
            if prices.close_only and any(
                order.stop or order.limit or order.sl or order.tp for order in self.orders
            ):
                raise InputError(f"{strategy.__name__}'s stop or limit order {needs_highs_and_lows(prices)}")

    return Guarded


def _trade_list(
    strategy: VoteStrategy, terms: Terms, history: int, last: int, close: float, ruined: bool
) -> pd.DataFrame:
    rows = [
        (
            trade.entry_bar - history,
            trade.exit_bar - history,
            trade.size,
            trade.entry_price,
            trade.exit_price,
            trade.pl,
            False,
        )
        for trade in strategy.closed_trades
    ]
    for trade in strategy.trades:  # still open, or overlooked when backtesting.py closed a ruined account
        fees = abs(trade.size) * terms.commission * (trade.entry_price + (close if ruined else 0))
        pnl = trade.size * (close - trade.entry_price) - fees
        rows.append((trade.entry_bar - history, last, trade.size, trade.entry_price, close, pnl, not ruined))
    return pd.DataFrame(rows, columns=TRADE_COLUMNS, dtype=float)


def _both_levels(closed: pd.DataFrame, bars: pd.DataFrame) -> int:
    levels = closed[["SL", "TP"]].to_numpy(float)
    opening, high, low = bars[["Open", "High", "Low"]].to_numpy()[closed["ExitBar"].to_numpy(int)].T
    reached = (low <= levels.min(axis=1)) & (high >= levels.max(axis=1))
    side = np.sign(closed["Size"].to_numpy(float))
    stopped = closed["ExitPrice"].to_numpy(float) == side * np.minimum(side * opening, side * levels[:, 0])
    return int((reached & stopped).sum())
