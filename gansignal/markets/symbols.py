"""What a symbol, or a file's name, says about the instrument."""

import re
from typing import NamedTuple

_CURRENCY = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNH|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KRW|MXN|MYR|"
    "NOK|NZD|PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|USD|ZAR"
)
_METAL = "XAU|XAG|XPT|XPD"
_METAL_OR_COIN = f"{_METAL}|BTC|ETH|BNB|SOL|XRP|LTC|ADA|DOGE"
_PAIR = re.compile(rf"(?<![A-Z])({_CURRENCY}|{_METAL_OR_COIN})[-_/. ]?(USD[TC](?![A-Z])|{_CURRENCY})")


class Pair(NamedTuple):
    base: str
    quote: str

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
    found = _PAIR.fullmatch(text.removesuffix("=X")) or re.fullmatch(rf"(\w+)-({_CURRENCY})", text)
    return Pair(*found.groups()) if found else None


def find_pair(text: str) -> Pair | None:
    """The one pair within a name such as FX_EURUSD, 1D.csv."""
    pairs = {Pair(*found) for found in _PAIR.findall(text.upper())}
    if len(pairs) == 1:
        return pairs.pop()
    return None if pairs else exact_pair(text)
