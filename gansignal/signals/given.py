"""Votes that a user makes: a function of the bars, a Series, or a column of the price file."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.clock import written
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.settings.own import Own
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.signals.votes import FULL_VOTE, Votes
from gansignal.user_code import blamed_on_file, first_bar_that_looks_ahead

_UNCHECKED = "Ready-made votes cannot be checked for look-ahead: each must be known at its own bar's close."
_SCALED = "The votes all lie within 1, so they were multiplied by 100."


@dataclasses.dataclass(frozen=True, kw_only=True)
class UsersSignal(Signal):
    origin: str | Own  # a file, or an object from Python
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
            return _by_bar(given, bars.index[:length], self.label)

        values = votes_from(len(bars))
        early = first_bar_that_looks_ahead(votes_from, values, market.first)
        if early is None:
            return _on_the_scale(values, market)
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
        values = _by_bar(given, prices.bars.index, self.label, market.first, sum(prices.repairs.values()))
        return _on_the_scale(values, market, _UNCHECKED)


class Column(Signal):
    @property
    def checked_for_look_ahead(self) -> bool:
        return False

    @property
    def identity(self) -> None:
        return None

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        prices = market.prices
        column = _vote_column(prices.extras)
        if column is None:
            raise InputError(
                f"{prices.name} has no column named vote, which --signal column trades. Add one."
            )
        return _on_the_scale(_as_numbers(column, "column"), market, _UNCHECKED)


SIGNALS["column"] = lambda settings: Column(label="column")


def _vote_column(table: pd.DataFrame) -> pd.Series | None:
    return next((column for name, column in table.items() if str(name).strip().lower() == "vote"), None)


def _on_the_scale(values: np.ndarray, market: Market, *notes: str) -> Votes:
    """`values` are by bar, history included."""
    if 0 < np.abs(values).max() <= 1:
        values, notes = FULL_VOTE * values, (*notes, _SCALED)
    if not values[market.first :].any():
        notes = (*notes, "It never voted: every vote of the period is 0 or missing.")
    return Votes.checked(values[market.first :], market.times, notes=notes)


def _by_bar(given: Any, times: pd.DatetimeIndex, label: str, first: int = 0, dropped: int = 0) -> np.ndarray:
    """A number for each of `times`. From bar `first` on, only `dropped` votes may have lost their bars."""
    if isinstance(given, pd.DataFrame):
        given = given.iloc[:, 0] if given.shape[1] == 1 else _vote_column(given)
    if not isinstance(given, pd.Series) or given.index.dtype.kind in "iu":
        if np.shape(given) != times.shape:
            raise InputError(
                f"The signal {label} must give a Series of votes by date, or one vote for each of the "
                f"{len(times):,} bars. Build it as pd.Series(votes, index=bars.index)."
            )
        given = pd.Series(np.asarray(given), times)
    votes = pd.Series(_as_numbers(given, label), _dates(given.index, label))
    if not votes.index.equals(times):
        _require_bars(votes.index, times[first:], label, dropped)
        votes = votes.reindex(times, fill_value=0)
    return votes.to_numpy()


def _dates(index: pd.Index, label: str) -> pd.DatetimeIndex:
    """On the clock that they are written in, as prices are."""
    try:
        dates = (
            index.to_timestamp()
            if isinstance(index, pd.PeriodIndex)
            else pd.to_datetime(index, format="ISO8601")
        )
    except (TypeError, ValueError):
        raise InputError(
            f"The signal {label} has votes that are not by date. Give them the bars' index."
        ) from None
    return dates.tz_localize(None)


def _require_bars(dates: pd.DatetimeIndex, times: pd.DatetimeIndex, label: str, dropped: int) -> None:
    if dates.has_duplicates:
        raise InputError(
            f"The signal {label} votes twice on {written(dates[dates.duplicated()][0])}. Keep one."
        )
    within = dates[(dates >= times[0]) & (dates <= times[-1])]
    strays = within.difference(times)
    if len(strays) > dropped or (len(dates) and len(strays) == len(within)):
        example = strays[0] if len(strays) else dates[0]
        raise InputError(
            f"The signal {label} votes on other dates than the period's bars, such as {written(example)}; "
            f"they run from {written(times[0])} to {written(times[-1])}. Date each vote by the bar at "
            "whose close it is known, as in votes.reindex(prices.index, method='ffill')."
        )


def _as_numbers(votes: pd.Series, label: str) -> np.ndarray:
    """A missing vote is 0."""
    numbers = pd.to_numeric(votes, errors="coerce")
    if (text := votes[numbers.isna() & votes.notna()]).size:
        raise InputError(
            f"The signal {label} has a vote of {text.iloc[0]!r} at {written(text.index[0])}. "
            "Write numbers from -100 (short) to 100 (long), and 0 or nothing to abstain."
        )
    return numbers.astype(float).fillna(0).to_numpy()
