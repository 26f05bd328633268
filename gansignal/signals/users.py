"""Signals from a user's Python: a function of the bars, an estimator, or ready votes by date."""

import contextlib
import copy
import dataclasses
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.settings import Settings
from gansignal.settings.users_object import UsersObject
from gansignal.signals.fitted import FittedSignal
from gansignal.signals.given import NOT_CHECKED, on_the_scale, votes_by_bar
from gansignal.signals.signal import Signal
from gansignal.signals.votes import Votes
from gansignal.user_code import MODULE, blamed_on_file, first_bar_that_looks_ahead, run_file
from gansignal.wording import written

_NAMES_IN_A_FILE = ("signal", "votes")


def users_signal(source: UsersObject, settings: Settings, path: str | None = None) -> Signal:
    facts: dict[str, Any] = {"label": source.name, "origin": path or source, "source": source.value}
    if is_estimator(source.value):
        return Estimator.of(settings, **facts)
    if isinstance(source.value, pd.Series | pd.DataFrame | Mapping):
        return Ready(**facts)
    if callable(source.value):
        return Function(**facts)
    raise InputError(
        f"signal cannot be of type {type(source.value).__name__}: it must be a name, a Series of votes, "
        "a function from bars to votes, or an estimator with fit and predict."
    )


def defined_in(path: str) -> UsersObject:
    """What the file calls `signal`, or else its only public function or estimator."""
    names = run_file(path, "signal")
    for name in _NAMES_IN_A_FILE:
        if name in names and not inspect.ismodule(names[name]):
            return UsersObject(names[name], Path(path).stem)
    defined = {
        name: value
        for name, value in names.items()
        if not name.startswith("_")
        and (value.__module__ == MODULE if inspect.isroutine(value) or inspect.isclass(value) else True)
        and (inspect.isfunction(value) or is_estimator(value))
    }
    if len(defined) != 1:
        raise InputError(
            f"{path} must define one function from bars to votes, or one estimator; it has "
            f"{', '.join(defined) or 'none'}. Name the one that votes `signal`."
        )
    return UsersObject(defined.popitem()[1], Path(path).stem)


@dataclasses.dataclass(frozen=True, kw_only=True)
class UsersSignal(Signal):
    origin: str | UsersObject  # a file, or an object from Python
    source: Any = dataclasses.field(compare=False, repr=False)

    @property
    def identity(self) -> None:
        return None

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        return blamed_on_file(self.origin if isinstance(self.origin, str) else None, "signal")


class Function(UsersSignal):
    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        extras = market.prices.extras.drop(columns="adjustment", errors="ignore")  # it tells of later splits
        bars = market.prices.bars.join(extras.rename(columns={"volume": "Volume"}))

        def votes_from(length: int) -> np.ndarray:
            tick(0)
            with self.blamed():
                given = self.source(bars.iloc[:length].copy())
            return votes_by_bar(given, bars.index[:length], self.label)

        values = votes_from(len(bars))
        early = first_bar_that_looks_ahead(votes_from, values, market.first)
        if early is None:
            return on_the_scale(values, market)
        if not np.allclose(votes_from(len(bars)), values, rtol=1e-9, atol=1e-12):
            raise InputError(f"The signal {self.label} gives other votes each time. Seed its random numbers.")
        raise InputError(
            f"The signal {self.label} looks ahead: its vote of {written(bars.index[early])} changes when "
            "later bars are cut off. Look for shift(-1), a centred window, or a mean or fit of all the bars."
        )


class Ready(UsersSignal):
    @property
    def checked_for_look_ahead(self) -> bool:
        return False

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        given, prices = self.source, market.prices
        if isinstance(given, Mapping) or (isinstance(given, pd.DataFrame) and prices.name in given):
            if prices.name not in given:
                raise InputError(
                    f"The signal has no votes for {prices.name}: give it a Series under that name."
                )
            given = given[prices.name]
        values = votes_by_bar(
            given, prices.bars.index, self.label, market.first, sum(prices.repairs.values())
        )
        return on_the_scale(values, market, NOT_CHECKED)


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "predict")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Estimator(UsersSignal, FittedSignal):
    """It learns the next scaled change from the GAN's inputs. A classifier learns its side, +1 or -1."""

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        samples = self.samples(market)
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
        return Votes.by_side(predicted, forecast=None if classifies else predicted, notes=self.inputs.notes)

    def _unfitted(self) -> Any:
        """A copy, so that nothing leaks from fit to fit, with a seed wherever it lacks one."""
        model: Any = self.source() if inspect.isclass(self.source) else copy.deepcopy(self.source)
        if hasattr(model, "get_params"):
            unseeded = [name for name, value in model.get_params().items() if value is None]
            model.set_params(**{name: 0 for name in unseeded if name.endswith("random_state")})
        return model
