"""The money of a trade, from its entry to its exit, and of a run. Shared like `fills`.

The ledger keeps each of these records as a row of a NumPy array with the same fields.
"""

import dataclasses
import math

import numpy as np

from gansignal.compiler import inline
from gansignal.markets.quotes import Quote
from gansignal.trading.fills import (
    INSIDE_SPREAD,
    close_for,
    range_for,
    rate_at,
    rollover_spread,
    usual_spread,
)
from gansignal.trading.terms import BASIS_POINT, Terms


@dataclasses.dataclass(slots=True)
class TradeRecord:
    entry_bar: float = 0
    exit_bar: float = 0
    entry_price: float = 0
    exit_price: float = 0
    open: float = 0
    size: float = 0  # signed units. This and the fields after it grow in proportion.
    pnl: float = 0  # net of the next three
    spread: float = 0  # paid; in the quote currency until the exit gives its rate
    commission: float = 0  # paid
    swap: float = 0  # earned
    rollover: float = 0  # the part of the spread that is the rollover's
    pip_value: float = 0  # what a spread of one pip would cost it
    basis_point_value: float = 0


@dataclasses.dataclass(slots=True)
class Totals:
    """Of one run. `Accounts` describes them."""

    trades: float = 0
    dropped_orders: float = 0
    skipped_entries: float = 0
    both_levels_bars: float = 0
    ruin_bar: float = -1
    spread_paid: float = 0
    commission_paid: float = 0
    swap: float = 0
    rollover_paid: float = 0
    pip_value: float = 0
    basis_point_value: float = 0
    long_exposure: float = 0  # summed over the bars
    short_exposure: float = 0
    max_exposure: float = 0
    units: float = 0


def records(kind: type, count: int) -> np.ndarray:
    """So many of a dataclass of numbers, at its defaults."""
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
    """Begin the record of a trade that fills at `price`. Like the next two, it returns the change in cash."""
    side, units = 1 if size > 0 else -1, abs(size)
    usual = usual_spread(quote, terms, price)
    trade.entry_bar, trade.size, trade.entry_price = bar, size, price + side * usual
    trade.spread, trade.rollover, trade.swap = units * usual, 0.0, 0.0
    _note_ask(trade, side, price, quote, terms)
    trade.commission = units * trade.entry_price * rate_at(quote, price) * terms.commission_share
    if terms.commission_per_unit:
        trade.commission += cents(units * terms.commission_per_unit)
    return -trade.commission


@inline
def hold_overnight(trade: TradeRecord, quote: Quote, terms: Terms) -> float:
    """For the nights before this bar, each rounded as a broker books it."""
    if not (quote.single_nights or quote.triple_nights):
        return 0.0
    night = abs(trade.size) * swap_per_unit(1 if trade.size > 0 else -1, quote, terms)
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
    price = close_for(-1 if trade.size > 0 else 1, quote)
    return _finish(trade, bar, price, quote.close_rate, quote, terms, still_open)


@inline
def floating_profit(trade: TradeRecord, quote: Quote) -> float:
    """At this close, apart from the commission and the swap, which are in the cash already."""
    price = close_for(-1 if trade.size > 0 else 1, quote)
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
    _note_ask(trade, -1 if trade.size > 0 else 1, price, quote, terms)
    trade.exit_bar, trade.exit_price, trade.open = bar, price, still_open
    trade.spread *= rate
    trade.rollover *= rate
    trade.commission += commission
    trade.pnl = profit - trade.commission + trade.swap
    trade.pip_value = units * rate * terms.pip
    trade.basis_point_value = units * rate * trade.entry_price * BASIS_POINT
    return profit - commission


@inline
def _note_ask(trade: TradeRecord, direction: int, price: float, quote: Quote, terms: Terms) -> None:
    """A purchase's price holds the ask's distance from the bid, which is spread too."""
    if direction < 0:
        return
    if price == range_for(direction, quote, terms)[0]:
        trade.spread += abs(trade.size) * (price - quote.open)
        trade.rollover += abs(trade.size) * rollover_spread(quote, terms)
    else:
        trade.spread += abs(trade.size) * (quote.ask_close - quote.close)


@inline
def count_trade(totals: Totals, trade: TradeRecord) -> None:
    totals.trades += 1
    totals.spread_paid += trade.spread
    totals.commission_paid += trade.commission
    totals.swap += trade.swap
    totals.rollover_paid += trade.rollover
    totals.pip_value += trade.pip_value
    totals.basis_point_value += trade.basis_point_value


@inline
def count_refusal(totals: Totals, reason: int) -> None:
    if reason == INSIDE_SPREAD:
        totals.skipped_entries += 1
    else:
        totals.dropped_orders += 1


@inline
def exposure_of(held: float, quote: Quote, equity: float) -> float:
    """A position's value at this close, as a multiple of the equity there."""
    return abs(held) * quote.close * quote.close_rate / equity


@inline
def count_entry(totals: Totals, held: float, exposure: float) -> None:
    totals.units = max(totals.units, abs(held))
    totals.max_exposure = max(totals.max_exposure, exposure)


@inline
def count_bar(totals: Totals, held: float, exposure: float) -> None:
    if held > 0:
        totals.long_exposure += exposure
    else:
        totals.short_exposure += exposure
