"""The records of trades and orders, and the money of a trade from its entry to its exit.

The broker keeps each record as a dataclass, and the ledger as a row of a NumPy array with the same fields, so
the same functions serve both. Those that book money return the change in cash.
"""

import dataclasses
import math

import numpy as np

from gansignal.compiler import inline
from gansignal.markets.quotes import Quote
from gansignal.trading.rules import close_for, open_for, rate_at, rollover_spread, side_of, usual_spread
from gansignal.trading.terms import BASIS_POINT, Terms

NOT_PENDING, LIMIT, STOP = range(3)
PENDING_KINDS = ("", "limit", "stop")
# The fields of a trade that grow in proportion to its size.
_BY_SIZE = ("size", "pnl", "spread", "commission", "swap", "rollover", "pip_value", "basis_point_value")


@dataclasses.dataclass(slots=True)
class TradeRecord:
    entry_bar: float = 0
    exit_bar: float = 0
    entry_price: float = 0
    exit_price: float = 0
    open: float = 0  # whether it was still open at the period's end
    size: float = 0  # signed units
    pnl: float = 0  # net of the next three
    spread: float = 0  # paid; in the quote currency until the exit gives its rate
    commission: float = 0  # paid
    swap: float = 0  # earned
    rollover: float = 0  # the part of the spread that is the rollover's
    pip_value: float = 0  # what a spread of one pip would cost it
    basis_point_value: float = 0


@dataclasses.dataclass(slots=True)
class OrderRecord:
    """The order given at a close, for the next bar. Units are signed, and a price of 0 means none."""

    held: float = 0  # at the close
    units: float = 0  # once the orders for the next open have filled
    stop: float = 0  # of that position, or else of the pending order
    target: float = 0
    pending_units: float = 0  # of entries that wait for a price
    pending_price: float = 0
    pending_kind: float = NOT_PENDING
    stopped_out: float = 0  # whether a stop or a target closed a trade in this bar
    refusal: float = 0  # why the entry would be refused, if the next bar opened at this close


def records(kind: type, count: int) -> np.ndarray:
    """An array with the fields of a dataclass of numbers, at their defaults."""
    fields = dataclasses.fields(kind)
    layout = np.dtype([(field.name, float) for field in fields], align=True)
    return np.tile(np.array([field.default for field in fields], float), count).view(layout)


def as_array(kind: type, items: list) -> np.ndarray:
    layout = records(kind, 0).dtype
    return np.array([tuple(getattr(item, name) for name in layout.names or ()) for item in items], layout)


@inline
def cents(money: float) -> float:
    """Halves go away from zero, as on a statement."""
    return math.copysign(np.floor(abs(money) * 100 + 0.5 + 1e-9), money) / 100


@inline
def swap_per_unit(side: int, quote: Quote, terms: Terms) -> float:
    """For one night before this bar, in the account's currency."""
    given = terms.long_swap if side > 0 else terms.short_swap
    interest = quote.long_interest if side > 0 else quote.short_interest
    return (interest if math.isnan(given) else given) * quote.night_rate


@inline
def enter(trade: TradeRecord, bar: int, size: float, price: float, quote: Quote, terms: Terms) -> float:
    """Begin the record of a trade that fills at `price`."""
    side, units = side_of(size), abs(size)
    usual = usual_spread(quote, terms, price)
    trade.entry_bar, trade.size, trade.entry_price = bar, size, price + side * usual
    trade.spread, trade.rollover, trade.swap = units * usual, 0.0, 0.0
    _count_ask(trade, side, price, quote, terms)
    trade.commission = units * trade.entry_price * rate_at(quote, price) * terms.commission_share
    if terms.commission_per_unit:
        trade.commission += cents(units * terms.commission_per_unit)
    return -trade.commission


@inline
def hold_overnight(trade: TradeRecord, quote: Quote, terms: Terms) -> float:
    """Book the swap of the nights before this bar, each rounded as a broker books it."""
    if not (quote.single_nights or quote.triple_nights):
        return 0.0
    night = abs(trade.size) * swap_per_unit(side_of(trade.size), quote, terms)
    earned = quote.single_nights * cents(night)
    if quote.triple_nights:
        earned += quote.triple_nights * cents(3 * night)
    trade.swap += earned
    return earned


@inline
def leave(trade: TradeRecord, bar: int, price: float, quote: Quote, terms: Terms) -> float:
    """Finish the record of a trade that closes at `price`."""
    return _finish(trade, bar, price, rate_at(quote, price), quote, terms, False)


@inline
def leave_at_close(trade: TradeRecord, bar: int, quote: Quote, terms: Terms, still_open: bool) -> float:
    """For the end of the period, where a trade is valued and stays open, and for ruin."""
    price = close_for(-side_of(trade.size), quote)
    return _finish(trade, bar, price, quote.close_rate, quote, terms, still_open)


@inline
def floating_profit(trade: TradeRecord, quote: Quote) -> float:
    """At this close, apart from the commission and the swap, which are in the cash already."""
    price = close_for(-side_of(trade.size), quote)
    return trade.size * (price - trade.entry_price) * quote.close_rate


@inline
def _finish(
    trade: TradeRecord, bar: int, price: float, rate: float, quote: Quote, terms: Terms, still_open: bool
) -> float:
    units, profit = abs(trade.size), trade.size * (price - trade.entry_price) * rate
    commission = 0.0
    if not still_open:
        commission = units * price * rate * terms.commission_share
        if terms.commission_per_unit:  # so that the two sides add up to the round trip's, to the cent
            one_side = units * terms.commission_per_unit
            commission += cents(2 * one_side) - cents(one_side)
    _count_ask(trade, -side_of(trade.size), price, quote, terms)
    trade.exit_bar, trade.exit_price, trade.open = bar, price, still_open
    trade.spread *= rate
    trade.rollover *= rate
    trade.commission += commission
    trade.pnl = profit - trade.commission + trade.swap
    trade.pip_value = units * rate * terms.pip
    trade.basis_point_value = units * rate * trade.entry_price * BASIS_POINT
    return profit - commission


@inline
def _count_ask(trade: TradeRecord, direction: int, price: float, quote: Quote, terms: Terms) -> None:
    """A purchase fills at the ask, whose distance from the bid counts as spread paid."""
    if direction < 0:
        return
    if price == open_for(direction, quote, terms):
        trade.spread += abs(trade.size) * (price - quote.open)
        trade.rollover += abs(trade.size) * rollover_spread(quote, terms)
    else:
        trade.spread += abs(trade.size) * (quote.ask_close - quote.close)


def split_off(whole: TradeRecord, units: float) -> TradeRecord:
    """Take so many units out of an open trade, with their share of its costs so far."""
    share = units / abs(whole.size)
    part = dataclasses.replace(whole, **{name: getattr(whole, name) * share for name in _BY_SIZE})
    for name in _BY_SIZE:
        setattr(whole, name, getattr(whole, name) - getattr(part, name))
    part.size = math.copysign(units, part.size)
    return part


def joined(parts: list[TradeRecord]) -> TradeRecord:
    """A trade that was closed in parts, as one trade at the mean of their prices."""
    sums = {name: sum(getattr(part, name) for part in parts) for name in _BY_SIZE}
    mean_exit = sum(part.size * part.exit_price for part in parts) / sums["size"]
    return dataclasses.replace(parts[-1], **sums, exit_price=mean_exit)
