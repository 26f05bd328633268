"""A user's own columns as inputs, each scaled by its own past alone."""

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.clock import written
from gansignal.markets.columns import find_roles
from gansignal.markets.market import Market

SCALING_BARS = 1000


def scaled_feature(market: Market, name: str) -> np.ndarray:
    """By bar, tanh of the column's distance from its recent mean, in standard deviations.

    It is 0 until the column has varied, and so also over the empty cells that an indicator begins with.
    """
    values = _checked_numbers(_column(market, name), market)
    values = values - values.dropna().iloc[0]  # so that a large level costs the running sums no digits
    recent = values.rolling(SCALING_BARS, min_periods=2)
    deviation = recent.std().where(recent.max() > recent.min())
    return np.tanh((values - recent.mean()) / deviation).fillna(0).to_numpy()


def _column(market: Market, name: str) -> pd.Series:
    """Under its own name, or under that of its role, as MetaTrader's TICKVOL is under volume."""
    extras = market.prices.extras
    spelled_alike = [label for label in extras if _plain(label) == _plain(name)]
    for label in (name, *spelled_alike, *find_roles([name])):
        if label in extras:
            return extras[label]
    if extras.columns.empty:
        cure = "It has only prices: give a file or a DataFrame with that column beside them."
    else:
        cure = f"Besides its prices, it has {', '.join(map(str, extras))}."
    raise InputError(f"{market.prices.name} has no column {name!r} to use as a feature. {cure}")


def _plain(label: object) -> str:
    return "".join(filter(str.isalnum, str(label).lower()))


def _checked_numbers(column: pd.Series, market: Market) -> pd.Series:
    subject = f"The feature {column.name!r} of {market.prices.name}"
    if column.dtype.kind in "mM":
        raise InputError(f"{subject} holds times. Turn them into numbers, or leave it out of features.")
    values = pd.to_numeric(column, errors="coerce").astype(float)
    if (unusable := column[column.notna() & ~np.isfinite(values)]).size:
        raise InputError(
            f"{subject} holds {str(unusable.iloc[0])!r} at {written(unusable.index[0])}. "
            "Write a number in every row, or leave it out of features."
        )
    if values.isna().all():
        raise InputError(f"{subject} is empty up to the period's end. Fill it, or leave it out of features.")
    if (gaps := values.index[values.isna() & values.notna().cummax()]).size:
        raise InputError(
            f"{subject} has no value at {len(gaps):,} of its bars, first at {written(gaps[0])}. "
            "Fill each gap with the value before it, never with a later one."
        )
    if values.min() == values.max():
        raise InputError(
            f"{subject} is always {values.min():g}, so there is nothing to learn from it. "
            "Leave it out of features."
        )
    return values
