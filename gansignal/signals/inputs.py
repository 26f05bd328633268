"""What the forecasting signals see of a market, and what they forecast.

Every value at a bar comes from that bar and earlier ones.
"""

import dataclasses
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gansignal.learning.samples import Observations
from gansignal.markets.market import Market
from gansignal.settings import ModelSettings
from gansignal.settings.inputs import TREND_BARS
from gansignal.settings.model import MIN_SAMPLES
from gansignal.signals.features import scaled_feature

VOLATILITY_BARS = 60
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


class Samples(NamedTuple):
    """By bar, history included. The sample that ends at bar b is inputs[b - 1] with moves[b]."""

    inputs: np.ndarray  # (bars, inputs), known at the bar's close
    moves: np.ndarray  # the bar's own scaled change
    sizes: np.ndarray  # how many of the latest samples a fit at this bar takes
    fitted_at: np.ndarray  # the latest bar with a fit; -1 where there can be no forecast


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sampling:
    """The GAN's inputs, window and rhythm of training, for signals that are fitted afresh."""

    inputs: Inputs
    window: int
    retrain_every: int

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        window = settings.in_force()["window"]
        return cls(inputs=Inputs.of(settings), window=window, retrain_every=settings.retrain_every)

    @property
    def reads(self) -> frozenset[str]:
        return self.inputs.reads | {"window", "retrain_every"}

    @property
    def history(self) -> int:
        return self.inputs.history

    def samples(self, market: Market) -> Samples:
        observed = self.inputs.observe(market)
        bars, first_fit = np.arange(len(observed.moves)), max(market.first, self.history - 1)
        fitted_at = bars - (bars - first_fit) % self.retrain_every
        return Samples(
            inputs=observed.inputs.astype(float),
            moves=observed.moves.astype(float),
            sizes=observed.sample_counts.clip(max=self.window),
            fitted_at=np.where(observed.may_vote & (bars >= first_fit), fitted_at, -1),
        )
