"""A compiled ledger for many runs of the plain rule. Tests hold it to backtesting.py, trade for trade."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gansignal.compiler import inline, kernel
from gansignal.markets.market import Market
from gansignal.trading import books
from gansignal.trading.account import Accounts
from gansignal.trading.books import Totals, TradeRecord, records
from gansignal.trading.fills import close_for, exit_fill, range_for, refusal
from gansignal.trading.orders import OrderRecord
from gansignal.trading.rules import full_size, levels, wanted_side
from gansignal.trading.terms import Terms, as_records
from gansignal.trading.traded import Traded


def settle(market: Market, votes: np.ndarray, terms: Sequence[Terms] | np.ndarray) -> Accounts:
    """Trade each row of `votes` (runs, bars) on each of `terms`. The terms vary fastest in the accounts."""
    return _settle(market, votes, terms, records(TradeRecord, 1), records(OrderRecord, 0))


def settle_one(market: Market, votes: np.ndarray, terms: Terms) -> Traded:
    """One run, with its trades and its orders."""
    trades, orders = records(TradeRecord, len(votes)), records(OrderRecord, len(votes))
    account = _settle(market, np.asarray(votes)[None], [terms], trades, orders)
    return Traded(market, terms, account, trades[: account.trades[0]], orders)


def holding_returns(market: Market, terms: Terms) -> np.ndarray:
    """(2, bars - 1): each bar's return on a long and on a short at an exposure of 1, with its swap."""
    quotes: Any = market.quotes.view(np.recarray)
    earlier, later = quotes[:-1], quotes[1:]
    moves, nights = np.diff(quotes.close) * later.close_rate, later.single_nights + 3 * later.triple_nights
    gains = [side * moves + nights * books.swap_per_unit(side, later, terms) for side in (1, -1)]
    return np.array(gains) / (earlier.close * earlier.close_rate)


def _settle(
    market: Market,
    votes: np.ndarray,
    terms: Sequence[Terms] | np.ndarray,
    trades: np.ndarray,
    orders: np.ndarray,
) -> Accounts:
    votes, runs = np.array(votes, np.int8, order="C"), len(votes) * len(terms)
    if votes.shape[1] != len(market.quotes):  # kernels do not check their bounds
        raise ValueError(f"There are {votes.shape[1]} votes for {len(market.quotes)} bars.")
    equity, totals = np.empty((runs, votes.shape[1])), records(Totals, runs)
    kernel(_trade_all)(market.quotes, votes, as_records(terms), equity, totals, trades, orders)
    return Accounts.of(equity, totals)


def _trade_all(
    quotes: np.ndarray,
    votes: np.ndarray,
    terms: np.ndarray,
    equity: np.ndarray,
    totals: np.ndarray,
    trades: np.ndarray,
    orders: np.ndarray,
) -> None:
    for i in range(len(votes)):
        for j in range(len(terms)):
            run = i * len(terms) + j
            _trade(quotes, votes[i], terms[j], equity[run], totals[run], trades, orders)


@inline
def _trade(
    quotes: np.ndarray,
    votes: np.ndarray,
    terms: Terms,
    equity: np.ndarray,
    totals: Totals,
    trades: np.ndarray,
    orders: np.ndarray,
) -> None:
    """Without room for `orders` nothing is listed, and every trade reuses the first record of `trades`."""
    listing, trade, cash = len(orders) > 0, trades[0], terms.cash
    side = wanted = 0
    size = stop = target = to_target = 0.0

    for bar in range(len(quotes)):
        quote = quotes[bar]
        if side:
            cash += books.hold_overnight(trade, quote, terms)
        if side and wanted != side:
            cash += books.leave(trade, bar, range_for(-side, quote, terms)[0], quote, terms)
            books.count_trade(totals, trade)
            side = 0
        if wanted and not side:
            price = range_for(wanted, quote, terms)[0]
            refused = refusal(size, quote, terms, price, to_target, cash)
            if refused:
                books.count_refusal(totals, refused)
                if listing:
                    orders[bar - 1].refused = refused
            else:
                side, trade = wanted, trades[int(totals.trades) if listing else 0]
                cash += books.enter(trade, bar, size, price, quote, terms)
                books.count_entry(totals, size, books.exposure_of(size, quotes[bar - 1], equity[bar - 1]))
        price = 0.0
        if side and (stop or target):
            price, both = exit_fill(side, stop, target, range_for(-side, quote, terms))
            if price:
                cash += books.leave(trade, bar, price, quote, terms)
                books.count_trade(totals, trade)
                totals.both_levels_bars += both
                side = 0

        equity[bar] = cash
        if side:
            equity[bar] += books.floating_profit(trade, quote)
            books.count_bar(totals, size, books.exposure_of(size, quotes[bar - 1], equity[bar - 1]))
        if equity[bar] <= 0:
            if side:
                cash += books.leave_at_close(trade, bar, quote, terms, False)
                books.count_trade(totals, trade)
            totals.ruin_bar = bar
            for later in range(bar, len(quotes)):
                equity[later] = cash
            return

        held = size if side else 0.0
        flat = terms.flat_on_abstain != 0
        wanted = wanted_side(votes[bar], side, terms.open_threshold, terms.close_threshold, flat)
        if wanted and wanted != side:
            size = wanted * full_size(quote, terms, equity[bar])
            stop, target = levels(wanted, quote.close, terms.stop, terms.target)
            to_target = abs(target - quote.close) if target else 0.0
        if listing:
            order = orders[bar]
            order.held, order.stopped_out = held, price != 0
            if wanted and size:
                order.units, order.stop, order.target = size, stop, target
            if wanted and wanted != side:
                order.doubt = refusal(size, quote, terms, close_for(wanted, quote), to_target, equity[bar])

    if side:
        books.leave_at_close(trade, len(quotes) - 1, quotes[len(quotes) - 1], terms, True)
        books.count_trade(totals, trade)
