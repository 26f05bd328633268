"""The interest on a currency position, from central banks' policy rates. data/README.md has the source."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

from gansignal.markets.instruments import Instrument

POLICY_RATES = Path(__file__).with_name("policy_rates.csv")
MARKUP_PCT = 1.0  # a year, that a broker takes off each side
_DAYS_IN_YEAR = 360


@functools.cache
def policy_rates() -> pd.DataFrame:
    """In percent a year, a column a currency, from each date on. The last row marks the table's end."""
    changes = pd.read_csv(POLICY_RATES, parse_dates=["date"])
    return changes.pivot(index="date", columns="currency", values="rate_pct").ffill()


def has_rates(instrument: Instrument) -> bool:
    return instrument.kind == "currency" and {instrument.base, instrument.quote} <= set(policy_rates())


def nightly_interest(instrument: Instrument, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What a long and a short earn in the night that ends each day, as shares of the price; 0 if unknown."""
    if not has_rates(instrument):
        return np.zeros(len(days)), np.zeros(len(days))
    rates = policy_rates()
    latest = rates.index.to_numpy().astype("datetime64[D]").searchsorted(days, side="right") - 1
    difference = (rates[instrument.base] - rates[instrument.quote]).to_numpy()[latest]
    a_night = (latest >= 0) / 100 / _DAYS_IN_YEAR
    return (difference - MARKUP_PCT) * a_night, (-difference - MARKUP_PCT) * a_night
