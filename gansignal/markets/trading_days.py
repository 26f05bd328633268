"""The trading day that each bar covers, and the nights between bars. Only the stamps are read."""

import numpy as np
import pandas as pd

_DAY = np.timedelta64(1, "D")
_MONDAY, _FRIDAY, _SUNDAY = 0, 4, 6


def bar_length(times: pd.DatetimeIndex) -> np.timedelta64:
    return np.median(np.diff(times.to_numpy())) if len(times) > 1 else _DAY


def trading_days(times: pd.DatetimeIndex) -> np.ndarray:
    """As datetime64[D]. Many feeds stamp a day, or its first hours, with the evening before."""
    lead = _lead_of_week(times) if bar_length(times) < np.timedelta64(20, "h") else _lead_of_day(times)
    return (times.to_numpy() + lead).astype("datetime64[D]")


def nights_before(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The single and the triple rollovers since the bar before. Wednesday's settles the weekend too."""
    earlier = np.concatenate([days[:1], days[:-1]])
    return (
        np.busday_count(earlier, days, weekmask="Mon Tue Thu Fri"),
        np.busday_count(earlier, days, weekmask="Wed"),
    )


def _lead_of_day(times: pd.DatetimeIndex) -> np.ndarray:
    """Daily bars stamped Sunday to Thursday cover the next day. On some clocks only summer's are."""
    early, weekday, evening = np.zeros(len(times), bool), times.day_of_week, times.hour >= 12
    for alike in (evening, ~evening):
        early[alike] = (weekday[alike] == _SUNDAY).sum() > 2 * (weekday[alike] == _FRIDAY).sum()
    return early * _DAY


def _lead_of_week(times: pd.DatetimeIndex) -> np.ndarray:
    """Where a week opens on Sunday, each of its days begins at that hour of the evening before."""
    stamps, weekday = times.to_numpy(), times.day_of_week.to_numpy()
    reopens = np.flatnonzero(np.diff(stamps) > _DAY) + 1
    reopens = reopens[np.isin(weekday[reopens], (_SUNDAY, _MONDAY))]
    if len(reopens) == 0:
        return np.zeros(len(times), "timedelta64[h]")
    opening_hour = stamps[reopens].astype("datetime64[h]")
    leads = (opening_hour.astype("datetime64[D]") + _DAY - opening_hour) * (weekday[reopens] == _SUNDAY)
    week = np.searchsorted(reopens, np.arange(len(times)), side="right") - 1
    return leads[np.maximum(week, 0)]
