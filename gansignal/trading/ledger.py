"""A compiled ledger for many runs of the plain rule. Tests hold it to backtesting.py, trade for trade."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gansignal.compiler import inline, kernel
from gansignal.markets.market import Market
from gansignal.trading import account, books, rules
from gansignal.trading.account import Accounts, Totals
from gansignal.trading.books import OrderRecord, TradeRecord, records
from gansignal.trading.terms import Terms, as_records
from gansignal.trading.traded import Traded


def settle(market: Market, votes: np.ndarray, terms: Sequence[Terms] | np.ndarray) -> Accounts:
    """Trade each row of `votes` (runs, bars) on each of `terms`. The terms vary fastest in the accounts."""
    return _settle(market, votes, terms, records(TradeRecord, 1), records(OrderRecord, 0))


def settle_one(market: Market, votes: np.ndarray, terms: Terms) -> Traded:
    """One run, with its trades and its orders."""
    trades, orders = records(TradeRecord, len(votes)), records(OrderRecord, len(votes))
    accounts = _settle(market, np.asarray(votes)[None], [terms], trades, orders)
    return Traded(market, terms, accounts, trades[: accounts.trades[0]], orders)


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
    """`votes` is (signals, bars). It fills in `equity`, (signals * terms, bars), and each run's `totals`."""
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
    """One run. If `orders` is empty nothing is listed, and each trade reuses the first of `trades`."""
    listing, trade, cash = len(orders) > 0, trades[0], terms.cash
    side = wanted = 0
    size = stop = target = to_target = 0.0

    for bar in range(len(quotes)):
        quote = quotes[bar]
        # The open: the night's swap, and the order that was given at the last close.
        if side:
            cash += books.hold_overnight(trade, quote, terms)
        if side and wanted != side:
            cash += books.leave(trade, bar, rules.open_for(-side, quote, terms), quote, terms)
            account.count_trade(totals, trade)
            side = 0
        if wanted and not side:
            price = rules.open_for(wanted, quote, terms)
            refused = rules.refusal(size, quote, terms, price, to_target, cash)
            if refused:
                account.count_refusal(totals, refused)
            else:
                side, trade = wanted, trades[int(totals.trades) if listing else 0]
                cash += books.enter(trade, bar, size, price, quote, terms)
                account.count_entry(totals, size, account.exposure_of(size, quotes[bar - 1], equity[bar - 1]))

        # Within the bar: the stop and the target.
        exit_price = 0.0
        if side and (stop or target):
            exit_price, both = rules.exit_fill(side, stop, target, rules.range_for(-side, quote, terms))
            if exit_price:
                cash += books.leave(trade, bar, exit_price, quote, terms)
                account.count_trade(totals, trade)
                totals.both_levels_bars += both
                side = 0

        # The close: the equity, and ruin.
        equity[bar] = cash
        if side:
            equity[bar] += books.floating_profit(trade, quote)
            account.count_bar(totals, size, account.exposure_of(size, quotes[bar - 1], equity[bar - 1]))
        if equity[bar] <= 0:
            if side:
                cash += books.leave_at_close(trade, bar, quote, terms, False)
                account.count_trade(totals, trade)
            totals.ruin_bar = bar
            for later in range(bar, len(quotes)):
                equity[later] = cash
            return

        # The order for the next bar.
        held = size if side else 0.0
        flat = terms.flat_on_abstain != 0
        wanted = rules.wanted_side(votes[bar], side, terms.open_threshold, terms.close_threshold, flat)
        if wanted and wanted != side:
            size = wanted * rules.full_size(quote, terms, equity[bar])
            stop, target = rules.levels(wanted, quote.close, terms.stop, terms.target)
            to_target = rules.distance(target, quote.close)
        if listing:
            order = orders[bar]
            order.held, order.stopped_out = held, exit_price != 0
            if wanted and size:
                order.units, order.stop, order.target = size, stop, target
            if wanted and wanted != side:
                close = rules.close_for(wanted, quote)
                order.refusal = rules.refusal(size, quote, terms, close, to_target, equity[bar])

    if side:
        books.leave_at_close(trade, len(quotes) - 1, quotes[len(quotes) - 1], terms, True)
        account.count_trade(totals, trade)
