"""A user's estimator, in scikit-learn's manner, refitted on the past alone."""

import copy
import dataclasses
import inspect
from typing import Any

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.signals.fitted import FittedSignal
from gansignal.signals.given import UsersSignal
from gansignal.signals.votes import Votes


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "predict")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Estimator(UsersSignal, FittedSignal):
    """It learns the next scaled change from the GAN's inputs. A classifier learns its side, +1 or -1."""

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        samples = self.sampling.samples(market)
        classifies = hasattr(self.source, "predict_proba") or hasattr(self.source, "decision_function")
        targets = np.where(samples.moves > 0, 1, -1) if classifies else samples.moves
        predicted, voting = np.full(len(targets), np.nan), np.flatnonzero(samples.fitted_at >= 0)
        fits, firsts = np.unique(samples.fitted_at[voting], return_index=True)
        with self.blamed():
            for fit, bars in zip(fits, np.split(voting, firsts[1:]), strict=False):
                oldest = fit - samples.sizes[fit]
                inputs, known = samples.inputs[oldest:fit].copy(), targets[oldest + 1 : fit + 1].copy()
                if classifies and np.ptp(known) == 0:  # classifiers refuse a single class
                    predicted[bars] = known[0]
                else:
                    model = self._unfitted()
                    model.fit(inputs, known)
                    # One bar at a time, or a prediction could rest on the later inputs beside it.
                    predicted[bars] = [np.ravel(model.predict(samples.inputs[[bar]]))[0] for bar in bars]
                tick(1 / len(fits))
        predicted = predicted[market.first :]
        return Votes.by_side(
            predicted, forecast=None if classifies else predicted, notes=self.sampling.inputs.notes
        )

    def _unfitted(self) -> Any:
        """A copy, so that nothing leaks from fit to fit, with a seed wherever it lacks one."""
        model: Any = self.source() if inspect.isclass(self.source) else copy.deepcopy(self.source)
        if hasattr(model, "get_params"):
            unseeded = [name for name, value in model.get_params().items() if value is None]
            model.set_params(**{name: 0 for name in unseeded if name.endswith("random_state")})
        return model
