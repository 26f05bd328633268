"""Reads the votes that a user gives, in a Series or in a column of the price file, onto a market's bars."""

from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.signals.votes import FULL_VOTE, Votes
from gansignal.wording import written

NOT_CHECKED = "Ready-made votes cannot be checked for look-ahead: each must be known at its own bar's close."
_SCALED = "The votes all lie within 1, so they were multiplied by 100."


class VoteColumn(Signal):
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
        return on_the_scale(_as_numbers(column, "column"), market, NOT_CHECKED)


SIGNALS["column"] = lambda settings: VoteColumn(label="column")


def _vote_column(table: pd.DataFrame) -> pd.Series | None:
    return next((column for name, column in table.items() if str(name).strip().lower() == "vote"), None)


def on_the_scale(values: np.ndarray, market: Market, *notes: str) -> Votes:
    """`values` are by bar, history included."""
    if 0 < np.abs(values).max() <= 1:
        values, notes = FULL_VOTE * values, (*notes, _SCALED)
    if not values[market.first :].any():
        notes = (*notes, "It never voted: every vote of the period is 0 or missing.")
    return Votes.checked(values[market.first :], market.times, notes=notes)


def votes_by_bar(
    given: Any, times: pd.DatetimeIndex, label: str, first: int = 0, dropped: int = 0
) -> np.ndarray:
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
