"""What a symbol, or a file's name, says about the instrument."""

import re
from typing import Literal, NamedTuple

from gansignal.markets.prices import Prices
from gansignal.tables.cells import cell_text

_CURRENCY = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNH|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KRW|MXN|MYR|"
    "NOK|NZD|PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|USD|ZAR"
)
_METAL = "XAU|XAG|XPT|XPD"
_METAL_OR_COIN = f"{_METAL}|BTC|ETH|BNB|SOL|XRP|LTC|ADA|DOGE"
_PAIR = re.compile(rf"(?<![A-Z])({_CURRENCY}|{_METAL_OR_COIN})[-_/. ]?(USD[TC](?![A-Z])|{_CURRENCY})")
_FOREX_CONTRACT = 100_000
_CONTRACTS = {"XAU": 100, "XAG": 5_000, "BTC": 1}
_METAL_DIGITS = {"XAG": 3}  # the others have at least 2
_COIN_STEP = 1e-8


class Pair(NamedTuple):
    base: str
    quote: str

    @property
    def symbol(self) -> str:
        return self.base + self.quote

    @property
    def is_forex(self) -> bool:
        return all(re.fullmatch(_CURRENCY, side) for side in self)

    @property
    def is_metal(self) -> bool:
        return bool(re.fullmatch(_METAL, self.base))

    @property
    def pip_size(self) -> float | None:
        if not self.is_forex:
            return None
        return 0.01 if self.quote in ("JPY", "HUF") else 0.0001


def exact_pair(symbol: str) -> Pair | None:
    """EURJPY, eur/jpy, EURJPY=X, BTC-USD, or Yahoo's JPY=X for USDJPY."""
    text = symbol.strip().upper()
    if re.fullmatch(f"({_CURRENCY})=X", text):
        return Pair("USD", text[:3])
    match = _PAIR.fullmatch(text.removesuffix("=X")) or re.fullmatch(rf"(\w+)-({_CURRENCY})", text)
    return Pair(*match.groups()) if match else None


def find_pair(text: str) -> Pair | None:
    """The one pair within a name such as FX_EURUSD, 1D.csv."""
    pairs = {Pair(*match) for match in _PAIR.findall(text.upper())}
    if len(pairs) == 1:
        return pairs.pop()
    return None if pairs else exact_pair(text)


def symbol_key(symbol: str) -> str:
    """The same for every spelling of one symbol."""
    pair = exact_pair(symbol)
    return pair.symbol if pair else tidy_symbol(symbol)


def tidy_symbol(cell: object) -> str:
    return cell_text(cell).upper().rstrip(".")


class Instrument(NamedTuple):
    """As a broker's contract specification gives it. None stands for what the symbol does not tell."""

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
