"""What the forecasting signals see of a market, and what they forecast.

Every value at a bar comes from that bar and earlier ones.
"""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.samples import Observations
from gansignal.markets.columns import find_roles
from gansignal.markets.market import Market
from gansignal.settings import ModelSettings
from gansignal.settings.inputs import TREND_BARS
from gansignal.settings.model import MIN_SAMPLES
from gansignal.wording import written

VOLATILITY_BARS = 60
FEATURE_SCALING_BARS = 1000
_UNCHECKED = "Features cannot be checked for look-ahead: each value must be known at its own bar's close."


def scaled_changes(closes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bar's tanh(r / s), and whether s is above zero.

    r is the log return, and s the root mean square of the last 60 of them. The first bar has neither.
    """
    returns = np.log(closes / np.concatenate([closes[:1], closes[:-1]]))
    squares = returns**2
    total = squares.copy()
    for lag in range(1, VOLATILITY_BARS):  # a running sum would leave flat prices a rounding error
        total[lag:] += squares[:-lag]
    volatility = np.sqrt(total / np.clip(np.arange(len(closes)), 1, VOLATILITY_BARS))
    moving = volatility > 0
    return np.tanh(returns / np.where(moving, volatility, 1)).astype(np.float32), moving


def trends(changes: np.ndarray) -> np.ndarray:
    """Exponentially weighted means, slowest first. On noise, each varies as much as the changes do."""
    series = pd.Series(changes, dtype=float)
    return np.column_stack(
        [series.ewm(alpha=1 / bars, adjust=False).mean() * np.sqrt(2 * bars - 1) for bars in TREND_BARS]
    )


def next_moves(market: Market) -> np.ndarray:
    """What a forecast at each bar of the period aims at: the next bar's scaled change. The last is NaN."""
    changes, _ = scaled_changes(market.prices.bars["Close"].to_numpy())
    return np.append(changes[market.first + 1 :], np.nan)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Inputs:
    """The choice of inputs: `count` changes or trends, oldest or slowest first, and then the features."""

    kind: str
    count: int
    features: tuple[str, ...]

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(kind=settings.inputs, count=settings.price_input_count, features=settings.features)

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"inputs", "features"} | ({"lags"} if self.kind == "changes" else set()))

    @property
    def history(self) -> int:
        return self.count + MIN_SAMPLES + 1

    @property
    def notes(self) -> list[str]:
        return [_UNCHECKED] if self.features else []

    def observe(self, market: Market) -> Observations:
        changes, moving = scaled_changes(market.prices.bars["Close"].to_numpy())
        if self.kind == "trends":
            of_prices = trends(changes)
        else:
            of_prices = np.lib.stride_tricks.sliding_window_view(
                np.pad(changes, (self.count - 1, 0)), self.count
            )
        columns = [of_prices, *(scaled_feature(market, name) for name in self.features)]
        return Observations(
            inputs=np.ascontiguousarray(np.column_stack(columns), np.float32),
            moves=changes,
            sample_counts=(np.arange(len(changes)) - self.count).clip(min=0),
            may_vote=moving & (np.arange(len(changes)) >= self.history - 1),
        )


def scaled_feature(market: Market, name: str) -> np.ndarray:
    """By bar, tanh of the column's distance from its recent mean, in standard deviations.

    It is 0 until the column has varied, and so also over the empty cells that an indicator begins with.
    """
    values = _checked_numbers(_column(market, name), market)
    values = values - values.dropna().iloc[0]  # so that a large level costs the running sums no digits
    recent = values.rolling(FEATURE_SCALING_BARS, min_periods=2)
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
