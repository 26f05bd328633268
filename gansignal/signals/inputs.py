"""What the forecasting signals see of a market, and what they forecast."""

import dataclasses
from typing import ClassVar, NamedTuple, Self

import numpy as np

from gansignal.learning.samples import scaled_changes
from gansignal.markets.market import Market
from gansignal.settings import ModelSettings
from gansignal.settings.model import MIN_SAMPLES


def next_moves(market: Market) -> np.ndarray:
    """What a forecast at each bar of the period aims at: the next bar's scaled change. The last is NaN."""
    changes, _ = scaled_changes(market.prices.bars["Close"].to_numpy())
    return np.append(changes[market.first + 1 :], np.nan)


class Samples(NamedTuple):
    """By bar, history included. The sample that ends at bar b is inputs[b - 1] with moves[b]."""

    inputs: np.ndarray  # (bars, inputs), known at the bar's close
    moves: np.ndarray  # the bar's own scaled change
    sizes: np.ndarray  # how many of the latest samples a fit at this bar takes
    fitted_at: np.ndarray  # the latest bar with a fit; -1 where there can be no forecast


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sampling:
    """The GAN's inputs, window and rhythm of training, for signals that are fitted afresh."""

    lags: int
    window: int
    retrain_every: int

    reads: ClassVar[frozenset[str]] = frozenset({"lags", "window", "retrain_every"})

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(lags=settings.lags, window=settings.window, retrain_every=settings.retrain_every)

    @property
    def history(self) -> int:
        return self.lags + MIN_SAMPLES + 1

    def samples(self, market: Market) -> Samples:
        moves, moving = scaled_changes(market.prices.bars["Close"].to_numpy())
        moves, bars = moves.astype(float), np.arange(len(moves))
        inputs = np.lib.stride_tricks.sliding_window_view(np.pad(moves, (self.lags - 1, 0)), self.lags)
        first_fit = max(market.first, self.history - 1)
        fitted_at = bars - (bars - first_fit) % self.retrain_every
        return Samples(
            inputs,
            moves,
            np.clip(bars - self.lags, 0, self.window),
            np.where(moving & (bars >= first_fit), fitted_at, -1),
        )
