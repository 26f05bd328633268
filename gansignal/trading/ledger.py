"""A compiled ledger for many runs of the plain rule. Tests hold it to backtesting.py, trade for trade."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gansignal.compiler import inline, kernel
from gansignal.trading.account import TRADE_COLUMNS, Accounts
from gansignal.trading.rules import wanted_side
from gansignal.trading.terms import Terms

Books = tuple[Accounts, int, np.ndarray, float]  # the accounts, the run, its journal, the commission


def settle(ohlc: np.ndarray, votes: np.ndarray, terms: Sequence[Terms] | np.ndarray) -> Accounts:
    """Trade each row of `votes` (runs, bars) on each of `terms`. The accounts go votes by votes."""
    return _settle(ohlc, votes, terms, journal_rows=0)[0]


def settle_one(ohlc: np.ndarray, votes: np.ndarray, terms: Terms) -> tuple[Accounts, pd.DataFrame]:
    """One run's account, and its trades."""
    accounts, journal = _settle(ohlc, votes[None], [terms], journal_rows=len(votes))
    return accounts, pd.DataFrame(journal[: accounts.trades[0]], columns=TRADE_COLUMNS)


def _settle(
    ohlc: np.ndarray, votes: np.ndarray, terms: Sequence[Terms] | np.ndarray, journal_rows: int
) -> tuple[Accounts, np.ndarray]:
    accounts = Accounts.empty(len(votes) * len(terms), len(ohlc))
    journal = np.empty((journal_rows, len(TRADE_COLUMNS)))
    kernel(_trade_all)(
        np.array(ohlc, float, order="C"), np.array(votes, np.int8), np.array(terms, float), accounts, journal
    )
    return accounts, journal


def _trade_all(
    ohlc: np.ndarray, votes: np.ndarray, terms: np.ndarray, accounts: Accounts, journal: np.ndarray
) -> None:
    for i in range(len(votes)):
        for j in range(len(terms)):
            _trade(ohlc, votes[i], terms[j], accounts, i * len(terms) + j, journal)


@inline
def _trade(
    ohlc: np.ndarray, votes: np.ndarray, terms: np.ndarray, accounts: Accounts, run: int, journal: np.ndarray
) -> None:
    open_threshold, close_threshold, flat, stop, target, units, cash, leverage, spread, commission = terms
    leverage = 1 / (1 / leverage)  # backtesting.py takes it as a margin
    equity, last = accounts.equity[run], len(ohlc) - 1
    side, entry_bar, entry, signal = 0, 0, 0.0, 0.0
    books = accounts, run, journal, commission
    equity[0] = cash

    for bar in range(1, last + 1):
        opening, high, low, close = ohlc[bar, 0], ohlc[bar, 1], ohlc[bar, 2], ohlc[bar, 3]
        wanted = wanted_side(votes[bar - 1], side, open_threshold, close_threshold, flat != 0)
        if side and wanted != side:
            cash += _book(books, side * units, entry_bar, entry, bar, opening, 0)
            side = 0
        if wanted and not side:
            price = opening * (1 + wanted * spread)
            if units * (price + units * opening * commission / units) > max(0.0, cash) * leverage:
                accounts.dropped_orders[run] += 1
            else:
                side, entry_bar, entry, signal = wanted, bar, price, ohlc[bar - 1, 3]
                cash -= units * entry * commission
        price = _exit_price(side, signal, stop, target, opening, high, low) if side else 0.0
        if price:
            cash += _book(books, side * units, entry_bar, entry, bar, price, 0)
            side = 0

        equity[bar] = cash + (close * (side * units) - side * units * entry)
        if equity[bar] <= 0:
            if side:
                cash += _book(books, side * units, entry_bar, entry, bar, close, 0)
            for later in range(bar, last + 1):
                equity[later] = cash
            return
    if side:
        _book(books, side * units, entry_bar, entry, last, ohlc[last, 3], 1)


@inline
def _book(
    books: Books, size: float, entry_bar: int, entry: float, bar: int, price: float, still_open: int
) -> float:
    """List a trade, and return what closing it adds to the cash."""
    accounts, run, journal, commission = books
    gain = size * (price - entry) - (0 if still_open else abs(size) * price * commission)
    if len(journal):
        row = journal[accounts.trades[run]]
        row[0], row[1], row[2], row[3], row[4] = entry_bar, bar, size, entry, price
        row[5], row[6] = gain - abs(size) * entry * commission, still_open
    accounts.trades[run] += 1
    accounts.mean_units[run] += size * (bar + still_open - entry_bar) / (accounts.equity.shape[1] - 1)
    return gain


@inline
def _exit_price(
    side: int, signal: float, stop: float, target: float, opening: float, high: float, low: float
) -> float:
    """Where a bar takes a position out, or 0. A gap fills at the open, and the stop wins over the target."""
    worst, best = (low, high) if side > 0 else (high, low)
    stop_level, target_level = signal - side * stop, signal + side * target
    if stop and side * worst <= side * stop_level:
        return side * min(side * opening, side * stop_level)
    if target and side * best >= side * target_level:
        return side * max(side * opening, side * target_level)
    return 0.0
