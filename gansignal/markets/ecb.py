"""The European Central Bank's daily reference rates, bundled so that the program works offline."""

from pathlib import Path

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.symbols import Pair, exact_pair

SNAPSHOT = Path(__file__).with_name("ecb_rates.csv")
CURRENCIES = ("EUR", "USD", "JPY", "GBP", "CHF", "AUD", "CAD", "NZD")
CREDIT = "Reference rates of the European Central Bank (ECB): one fixing a day, not broker bars."


def ecb_pair(symbol: str) -> Pair:
    pair = exact_pair(symbol)
    if pair is None or pair.base == pair.quote or not set(pair) <= set(CURRENCIES):
        raise InputError(
            f"The bundled ECB rates have no symbol {symbol!r}: they cover pairs of {', '.join(CURRENCIES)}, "
            "such as EURJPY. For anything else use --source yahoo or --data FILE."
        )
    return pair


def ecb_fixings(pair: Pair) -> pd.Series:
    """A pair without the euro is the ratio of two euro rates."""
    rates = pd.read_csv(SNAPSHOT, index_col="Date").assign(EUR=1.0)
    times = pd.DatetimeIndex(rates.index.to_numpy().astype("datetime64[us]"), name="time")
    return (rates[pair.quote] / rates[pair.base]).set_axis(times)
