"""From a vote to an order: its side, its size, its stop and its target."""

from typing import TYPE_CHECKING

import numpy as np

from gansignal.compiler import inline

if TYPE_CHECKING:
    from gansignal.markets.quotes import Quote
    from gansignal.trading.terms import Terms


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
def full_size(quote: "Quote", terms: "Terms", equity: float) -> float:
    """The units of an entry that is ordered at this close."""
    if terms.units:
        return terms.units
    return whole_steps(equity * terms.exposure / (quote.close * quote.close_rate), terms)


@inline
def whole_steps(units: float, terms: "Terms") -> float:
    """Rounded down to what can be traded. The nudge keeps 0.3 from being taken for 0.29999999."""
    return float(np.floor(units * terms.steps_in_unit * (1 + 1e-15))) / terms.steps_in_unit


@inline
def levels(side: int, close: float, stop: float, target: float) -> tuple[float, float]:
    """The prices of the stop and the target, from their distances to the signal's close; 0 is off."""
    return close - side * stop if stop else 0.0, close + side * target if target else 0.0
