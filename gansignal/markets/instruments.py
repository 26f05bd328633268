"""What is traded, as a broker's contract specification would give it."""

from typing import Literal, NamedTuple

from gansignal.markets.history import Prices
from gansignal.markets.symbols import find_pair

_FOREX_CONTRACT = 100_000
_CONTRACTS = {"XAU": 100, "XAG": 5_000, "BTC": 1}
_METAL_DIGITS = {"XAG": 3}  # the others have at least 2
_COIN_STEP = 1e-8


class Instrument(NamedTuple):
    """None stands for what the symbol does not tell."""

    kind: Literal["currency", "metal", "coin", "other"]
    base: str | None
    quote: str | None
    pip: float | None
    point: float | None  # the last digit of a broker's quotes
    contract: float | None  # the units in a lot
    step: float = 1  # the smallest part of a unit that trades

    @property
    def rolls_over(self) -> bool:
        """Whether it trades round the clock on weekdays, so that a gap at the day's open is no real move."""
        return self.kind in ("currency", "metal")


def instrument_of(prices: Prices) -> Instrument:
    pair, digits = find_pair(prices.symbol), prices.digits
    point = None if digits is None else 10.0**-digits
    if pair is None:
        return Instrument("other", None, prices.currency, prices.pip_size, point, None)
    if pip := pair.pip_size:  # brokers quote tenths of a pip, whatever the source of these prices does
        return Instrument("currency", *pair, pip, pip / 10, _FOREX_CONTRACT)
    contract = _CONTRACTS.get(pair.base)
    if pair.is_metal:
        usual = _METAL_DIGITS.get(pair.base, 2)
        return Instrument("metal", *pair, None, point if digits == usual + 1 else 10.0**-usual, contract)
    return Instrument("coin", *pair, None, point, contract, _COIN_STEP)
