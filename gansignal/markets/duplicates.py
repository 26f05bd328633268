"""Rows in time order, one to a time: duplicates, ticks of one stamp, and summer time's repeated hour."""

import zoneinfo

import numpy as np
import pandas as pd

from gansignal.markets.calendar import HOUR, MICROSECOND
from gansignal.markets.checks import Audit
from gansignal.markets.prices import OHLC

# Two rows of one time whose prices differ by less than this share are one bar, exported twice.
_NEAR = 0.001
# Between them, they put their clocks back when any large market does.
_ZONES = ("America/New_York", "Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney")


def in_time_order(table: pd.DataFrame, are_ticks: bool, timezone: str | None, audit: Audit) -> pd.DataFrame:
    steps = np.sign(np.diff(table["time"].to_numpy()).astype("int64"))
    if steps.sum() < 0:
        table, steps = table.iloc[::-1], -steps
    if (steps > 0).all():
        return table
    if not are_ticks:
        is_copy = table.duplicated(["time", "offset", *table.columns.intersection(OHLC)])
        audit.count("duplicate rows dropped", is_copy.sum())
        table = table[~is_copy]
    second_pass = _in_repeated_hour(table, are_ticks, timezone)
    if second_pass.any():
        audit.count("bars of a repeated hour kept", second_pass.sum())
        table = table.assign(time=_squeeze_into_hour(table["time"], second_pass))
    table = table.sort_values("time", kind="stable")
    if are_ticks:  # those of one stamp go a microsecond apart
        nudges = np.arange(len(table)) * MICROSECOND
        return table.assign(time=(table["time"] - nudges).cummax() + nudges)
    return _drop_near_duplicates(table, audit)


def _drop_near_duplicates(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Rows of one time must be one bar, rounded otherwise or once unfinished. Anything else is a fault."""
    prices = [role for role in OHLC if role in table]
    twins = table[table.duplicated("time", keep=False)]
    if "Open" in table:  # the wider bar last, as the other may have been exported unfinished
        twins = twins.iloc[np.lexsort([twins["High"] - twins["Low"], twins["time"]])]
    is_second, earlier = twins.duplicated("time"), twins[prices].shift()
    agree = ((twins[prices] / earlier - 1).abs() < _NEAR).all(axis=1)
    if "Open" in table:
        agree |= (twins["Open"] == earlier["Open"]) & earlier["Close"].between(twins["Low"], twins["High"])
    if is_second.sum() > max(3, len(table) / 10):  # not a slip: the rows have lost their times or symbols
        agree[:] = False

    def explain(line: int) -> str:
        other = twins.index[twins.index.get_loc(line) - 1]
        role = next(role for role in reversed(prices) if twins.at[line, role] != twins.at[other, role])
        return (
            f"{twins.at[line, 'time']} has {role} {twins.at[line, role]:.10g} here, but "
            f"{twins.at[other, role]:.10g} at {audit.place.unit} {other}. "
            "Delete one of the two, or keep the rows of one symbol."
        )

    audit.count("near duplicates dropped", (is_second & agree).sum())
    table = table.drop(twins.index[twins.duplicated("time", keep="last")])
    return audit.stop_at(table, twins.loc[is_second & ~agree, "time"], explain)


def _in_repeated_hour(table: pd.DataFrame, are_ticks: bool, timezone: str | None) -> pd.Series:
    """The rows of the hour that a clock shows for the second time when summer time ends."""
    times, hours = table["time"], table["time"].dt.floor("h")
    if table["offset"].nunique() > 1:
        return table["offset"] == table["offset"].groupby(hours).transform("max") - 60
    is_reused = False if are_ticks else times.duplicated()
    suspects = pd.DatetimeIndex(hours[(times < times.shift()) | is_reused].unique())
    zones = [timezone] if timezone and timezone in zoneinfo.available_timezones() else _ZONES
    ambiguous = [suspects[suspects.tz_localize(zone, "NaT", "shift_forward").isna()] for zone in zones]
    within = hours.isin(np.concatenate(ambiguous))
    reached = times[within].groupby(hours).cummax().reindex(times.index)
    return within & ((times < reached) | is_reused)


def _squeeze_into_hour(times: pd.Series, second_pass: pd.Series) -> pd.Series:
    """The second pass is spaced out between the first one's last stamp and the next hour."""
    hours = times.dt.floor("h")
    last = times.mask(second_pass).groupby(hours).transform("max").fillna(hours)[second_pass]
    room = hours[second_pass] + HOUR - last
    share = (times[second_pass] - hours[second_pass] + room) / (HOUR + room)
    return times.mask(second_pass, (last + room * share).dt.floor("us")).dt.as_unit("us")
