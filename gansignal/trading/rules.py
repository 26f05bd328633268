"""The rules of trading: which order a vote gives, and whether and at what price that order fills.

The ledger compiles these functions, and the broker calls them as they are. A `side` is +1 for a long and -1
for a short, a `direction` is +1 to buy and -1 to sell, and a price of 0 means none.
"""

from gansignal.compiler import inline
from gansignal.markets.quotes import Quote
from gansignal.trading.terms import Terms, whole_steps

Range = tuple[float, float, float]  # a bar's open, high and low, on the bid or on the ask

ACCEPTED, NO_MARGIN, INSIDE_SPREAD, NO_SIZE = range(4)
REFUSALS = ("", "margin", "spread", "size")


@inline
def side_of(size: float) -> int:
    return 1 if size > 0 else -1


@inline
def wanted_side(vote: float, side: int, open_threshold: float, close_threshold: float, flat: bool) -> int:
    """The side to hold after a vote, given the one held: +1 long, -1 short, 0 neither.

    With `flat`, a zero vote closes the position.
    """
    if vote == 0:
        return 0 if flat else side
    voted = 1 if vote > 0 else -1
    if voted == side or (side != 0 and abs(vote) < close_threshold):
        return side
    return voted if abs(vote) >= open_threshold else 0


@inline
def full_size(quote: Quote, terms: Terms, equity: float) -> float:
    """The units of an entry that is ordered at this close."""
    if terms.units:
        return terms.units
    return whole_steps(equity * terms.exposure / (quote.close * quote.close_rate), terms)


@inline
def levels(side: int, close: float, stop: float, target: float) -> tuple[float, float]:
    """The prices of the stop and the target, from their distances to the signal's close; 0 is off."""
    return close - side * stop if stop else 0.0, close + side * target if target else 0.0


@inline
def distance(level: float, price: float) -> float:
    """From a price to a stop or a target; 0 if there is none."""
    return abs(level - price) if level else 0.0


@inline
def range_for(direction: int, quote: Quote, terms: Terms) -> Range:
    """Buying meets the ask, and selling the bid."""
    opening = open_for(direction, quote, terms)
    if direction < 0:
        return opening, quote.high, quote.low
    return opening, max(quote.ask_high, opening), quote.ask_low


@inline
def open_for(direction: int, quote: Quote, terms: Terms) -> float:
    return quote.open if direction < 0 else quote.ask_open + rollover_spread(quote, terms)


@inline
def close_for(direction: int, quote: Quote) -> float:
    return quote.close if direction < 0 else quote.ask_close


@inline
def rollover_spread(quote: Quote, terms: Terms) -> float:
    return quote.rollover_spread if terms.pays_rollover else 0.0


@inline
def usual_spread(quote: Quote, terms: Terms, price: float) -> float:
    """In price. Where the prices have no ask, longs and shorts alike pay this as they enter."""
    shown = quote.shown_spread if terms.follows_shown_spread else 0.0
    return max(price * terms.spread_share, terms.spread_distance, shown)


@inline
def rate_at(quote: Quote, price: float) -> float:
    """From the quote currency into the account's, for a deal at this price."""
    return quote.fixing / price if quote.through_price else quote.fixing


@inline
def stop_fill(direction: int, level: float, prices: Range) -> float:
    """Where a stop order fills: a touch triggers it, and a gap fills it at the open."""
    opening, high, low = prices
    if direction > 0:
        return max(opening, level) if high >= level else 0.0
    return min(opening, level) if low <= level else 0.0


@inline
def limit_fill(direction: int, level: float, prices: Range) -> float:
    """A limit order to buy fills where a stop order to sell would, and the reverse."""
    return stop_fill(-direction, level, prices)


@inline
def exit_fill(side: int, stop: float, target: float, prices: Range) -> tuple[float, bool]:
    """The price at which a bar closes a trade, and whether it reached both levels: then the stop counts."""
    stopped = stop_fill(-side, stop, prices) if stop else 0.0
    taken = limit_fill(-side, target, prices) if target else 0.0
    return stopped if stopped else taken, stopped != 0 and taken != 0


@inline
def margin_per_unit(side: int, quote: Quote, terms: Terms, price: float) -> float:
    """In the account's currency, with the entry's costs."""
    with_costs = price + side * usual_spread(quote, terms, price) + price * terms.commission_share
    return (with_costs * rate_at(quote, price) + terms.commission_per_unit) / terms.leverage


@inline
def refusal(size: float, quote: Quote, terms: Terms, price: float, to_target: float, funds: float) -> int:
    """Why an entry of this signed size cannot fill at `price`. `to_target` is its target's distance, or 0."""
    if size == 0:
        return NO_SIZE
    side = side_of(size)
    spread = usual_spread(quote, terms, price) + quote.ask_open - quote.open
    if side > 0:
        spread += rollover_spread(quote, terms)
    if to_target and to_target <= spread:
        return INSIDE_SPREAD
    return NO_MARGIN if abs(size) * margin_per_unit(side, quote, terms, price) > funds else ACCEPTED
