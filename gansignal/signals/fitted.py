"""Signals that are fitted afresh on the GAN's own inputs and window. Ridge is the one that it has to beat."""

import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.settings import ModelSettings
from gansignal.signals.inputs import Inputs
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.signals.votes import Votes

RIDGE_PENALTY = 1000.0
_CELLS_AT_ONCE = 2_000_000


class Samples(NamedTuple):
    """By bar, history included. The sample that ends at bar b is inputs[b - 1] with moves[b]."""

    inputs: np.ndarray  # (bars, inputs), known at the bar's close
    moves: np.ndarray  # the bar's own scaled change
    sizes: np.ndarray  # how many of the latest samples a fit at this bar takes
    fitted_at: np.ndarray  # the latest bar with a fit; -1 where there can be no forecast


@dataclasses.dataclass(frozen=True, kw_only=True)
class FittedSignal(Signal):
    inputs: Inputs
    window: int
    retrain_every: int

    @classmethod
    def of(cls, settings: ModelSettings, **fields: Any) -> Self:
        window = settings.in_force()["window"]
        return cls(inputs=Inputs.of(settings), window=window, retrain_every=settings.retrain_every, **fields)

    @property
    def reads(self) -> frozenset[str]:
        return self.inputs.reads | {"window", "retrain_every"}

    @property
    def history(self) -> int:
        return self.inputs.history

    @property
    def checked_for_look_ahead(self) -> bool:
        return not self.inputs.features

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


class Ridge(FittedSignal):
    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        samples = self.samples(market)
        forecast = np.full(len(samples.moves), np.nan)
        voting = np.flatnonzero(samples.fitted_at >= 0)
        at_once = max(1, _CELLS_AT_ONCE // samples.inputs.shape[1] ** 2)
        for start in range(0, len(voting), at_once):
            bars = voting[start : start + at_once]
            forecast[bars] = (_ridge_weights(samples, samples.fitted_at[bars]) * samples.inputs[bars]).sum(
                axis=1
            )
            tick(len(bars) / len(voting))
        forecast = forecast[market.first :]
        return Votes.by_side(forecast, forecast=forecast, notes=self.inputs.notes)


SIGNALS["ridge"] = lambda settings: Ridge.of(settings, label="ridge")


def _ridge_weights(samples: Samples, bars: np.ndarray) -> np.ndarray:
    """The fit at each of `bars`, as (bars, inputs). Running sums give every window's normal equations."""
    starts = bars - samples.sizes[bars]
    first, width = starts.min(), samples.inputs.shape[1]
    rows = np.column_stack([samples.inputs[first : bars[-1]], samples.moves[first + 1 : bars[-1] + 1]])
    products = np.empty((len(bars), width, width + 1))
    for i in range(width):
        sums = np.pad((rows[:, i, None] * rows).cumsum(axis=0), [(1, 0), (0, 0)])
        products[:, i] = sums[bars - first] - sums[starts - first]
    return np.linalg.solve(products[..., :-1] + RIDGE_PENALTY * np.eye(width), products[..., -1:])[..., 0]
