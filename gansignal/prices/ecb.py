"""The European Central Bank's daily reference rates, bundled so that the program works offline."""

from pathlib import Path

import pandas as pd

SNAPSHOT = Path(__file__).with_name("ecb_rates.csv")
CURRENCIES = ("EUR", "USD", "JPY", "GBP", "CHF", "AUD", "CAD", "NZD")
CREDIT = "Reference rates of the European Central Bank (ECB): one fixing a day, not broker bars."


def ecb_fixings(base: str, quote: str) -> pd.Series:
    """Units of `quote` for one of `base`; a pair without the euro is the ratio of two euro rates."""
    rates = pd.read_csv(SNAPSHOT, index_col="Date").assign(EUR=1.0)
    times = pd.DatetimeIndex(rates.index.to_numpy().astype("datetime64[us]"), name="time")
    return (rates[quote] / rates[base]).set_axis(times)
