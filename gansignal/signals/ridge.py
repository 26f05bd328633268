"""Ridge regression on the GAN's own inputs and window: the linear model that the GAN has to beat."""

from typing import Self

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.settings import Settings
from gansignal.signals.fitted import FittedSignal
from gansignal.signals.inputs import Samples, Sampling
from gansignal.signals.signal import SIGNALS
from gansignal.signals.votes import Votes

PENALTY = 1000.0
_CELLS_AT_ONCE = 2_000_000


class Ridge(FittedSignal):
    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(label="ridge", sampling=Sampling.of(settings))

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        samples = self.sampling.samples(market)
        forecast = np.full(len(samples.moves), np.nan)
        voting = np.flatnonzero(samples.fitted_at >= 0)
        at_once = max(1, _CELLS_AT_ONCE // samples.inputs.shape[1] ** 2)
        for start in range(0, len(voting), at_once):
            bars = voting[start : start + at_once]
            forecast[bars] = (_weights(samples, samples.fitted_at[bars]) * samples.inputs[bars]).sum(axis=1)
            tick(len(bars) / len(voting))
        forecast = forecast[market.first :]
        return Votes.by_side(forecast, forecast=forecast, notes=self.sampling.inputs.notes)


SIGNALS["ridge"] = Ridge.of


def _weights(samples: Samples, bars: np.ndarray) -> np.ndarray:
    """The fit at each of `bars`, as (bars, inputs). Running sums give every window's normal equations."""
    starts = bars - samples.sizes[bars]
    first, width = starts.min(), samples.inputs.shape[1]
    rows = np.column_stack([samples.inputs[first : bars[-1]], samples.moves[first + 1 : bars[-1] + 1]])
    products = np.empty((len(bars), width, width + 1))
    for i in range(width):
        sums = np.pad((rows[:, i, None] * rows).cumsum(axis=0), [(1, 0), (0, 0)])
        products[:, i] = sums[bars - first] - sums[starts - first]
    return np.linalg.solve(products[..., :-1] + PENALTY * np.eye(width), products[..., -1:])[..., 0]
