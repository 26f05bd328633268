"""Central banks' daily fixings, bundled so that the program works offline."""

import functools
import itertools
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.instruments import Pair, exact_pair

# Of two currencies, the market quotes the earlier in units of the later.
_PRECEDENCE = ("EUR", "GBP", "AUD", "NZD", "USD", "CAD", "CHF", "JPY")


class Fixings(NamedTuple):
    bank: str
    path: Path
    currencies: tuple[str, ...]
    """The file holds the price of one unit of the first currency in each of the others."""
    default_symbol: str
    credit: str

    @property
    def symbols(self) -> list[str]:
        ranked = sorted(self.currencies, key=_PRECEDENCE.index)
        return sorted(map("".join, itertools.combinations(ranked, 2)))

    def pair(self, symbol: str) -> Pair:
        pair = exact_pair(symbol)
        if pair is None or pair.base == pair.quote or not set(pair) <= set(self.currencies):
            raise InputError(
                f"The bundled {self.bank} rates have no symbol {symbol!r}: they cover pairs of "
                f"{', '.join(self.currencies)}, such as {self.default_symbol}. "
                "For anything else use --source yahoo or --data FILE."
            )
        return pair

    def closes(self, pair: Pair) -> pd.Series:
        """A cross is the ratio of two of the bank's rates, on the days that have both."""
        rates = _read_rates(self.path, self.currencies[0])
        return (rates[pair.quote] / rates[pair.base]).dropna()


ECB = Fixings(
    "ECB",
    Path(__file__).with_name("ecb_rates.csv"),
    ("EUR", "USD", "JPY", "GBP", "CHF", "AUD", "CAD", "NZD"),
    "EURJPY",
    "Reference rates of the European Central Bank (ECB): one fixing a day, not broker bars.",
)
FED = Fixings(
    "Federal Reserve",
    Path(__file__).with_name("fed_rates.csv"),
    ("USD", "JPY", "CHF", "GBP", "CAD"),
    "USDJPY",
    "Noon rates of the Federal Reserve (release H.10): one fixing a day, not broker bars.",
)
BUNDLED = {"ecb": ECB, "fed": FED}


@functools.cache
def _read_rates(path: Path, base: str) -> pd.DataFrame:
    rates = pd.read_csv(path, index_col="Date").rename(columns=lambda name: name[-3:]).assign(**{base: 1.0})
    return rates.set_axis(pd.DatetimeIndex(rates.index.to_numpy().astype("datetime64[us]"), name="time"))
