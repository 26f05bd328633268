"""From a market's quote currency into the account's."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.fixings import ECB, FED
from gansignal.markets.instruments import Instrument, Pair


class Conversion(NamedTuple):
    """Up to two steps: into the base currency at the market's own price, then onward at a bank's fixing."""

    through_price: bool = False
    fixed_pair: Pair | None = None

    def fixings_before(self, days: np.ndarray) -> np.ndarray:
        """The last fixing of an earlier day. A day's own is published in its afternoon."""
        if self.fixed_pair is None:
            return np.ones(len(days))
        dates, rates = fixings(self.fixed_pair)
        if days[0] < dates[0]:
            raise InputError(
                f"There is no rate from {self.fixed_pair.base} into {self.fixed_pair.quote} for {days[0]}: "
                f"the bundled fixings begin on {dates[0]}. Give a --start from then on, or another --account."
            )
        return rates[np.maximum(dates.searchsorted(days) - 1, 0)]  # the first day has only its own


@functools.cache
def fixings(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """A pair's dates and rates: the ECB's, and before those begin the Federal Reserve's."""
    rates = ECB.closes(pair)
    if set(pair) <= set(FED.currencies):
        rates = pd.concat([FED.closes(pair).loc[lambda earlier: earlier.index < rates.index[0]], rates])
    return rates.index.to_numpy().astype("datetime64[D]"), rates.to_numpy()


def conversion_for(name: str, instrument: Instrument, account: str | None) -> Conversion:
    base, quote = instrument.base if instrument.kind == "currency" else None, instrument.quote
    if account in (None, quote):
        return Conversion()
    if quote is None:
        raise InputError(
            f"There is no rate into {account}, as the currency of {name} is not known. Name its pair with "
            "--symbol, or leave out --account to count in the currency of its prices."
        )
    if account == base:
        return Conversion(through_price=True)
    if account in ECB.currencies:
        for source in (quote, base):
            if source in ECB.currencies:
                return Conversion(source == base, Pair(source, account))
    raise InputError(
        f"There is no rate from {quote}, the currency of {name}, into {account}: the bundled fixings cover "
        f"{', '.join(ECB.currencies)}. Use --account {quote}."
    )
