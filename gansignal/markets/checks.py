"""Find the rows that cannot be prices, and put the rest in time order."""

import datetime
import zoneinfo
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.history import OHLC
from gansignal.tables.place import Place

# Sources miss a bar's range by a few pips. This many times over, a decimal mark has slipped.
SLIP = 5
# Two rows of one time whose prices differ by less than this share are one bar, exported twice.
NEAR = 0.001
HOUR, TICK = pd.Timedelta(hours=1), pd.Timedelta(microseconds=1)
# Between them, they put their clocks back when any large market does.
_ZONES = ("America/New_York", "Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney")


class Period(NamedTuple):
    start: datetime.date | None
    end: datetime.date | None

    def is_before(self, times: pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(times < pd.Timestamp(self.start or pd.NaT))

    def is_after(self, times: pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(times >= pd.Timestamp(self.end or pd.NaT) + pd.Timedelta(days=1))

    def holds(self, times: pd.Series | pd.Index) -> np.ndarray:
        return ~self.is_before(times) & ~self.is_after(times)


class Screen:
    """Stops the run at a fault within its period. One outside it only ends the prices there."""

    def __init__(self, period: Period, place: Place) -> None:
        self.period, self.place = period, place
        self.notes: list[str] = []

    def past(
        self,
        table: pd.DataFrame,
        faults: pd.Series,
        explain: Callable[[int], str],
        since: pd.Series | None = None,
    ) -> pd.DataFrame:
        """`faults` are times by line. One that lies between two bars, as a jump does, began at `since`."""
        if faults.empty:
            return table
        since = faults if since is None else since
        before, after = self.period.is_before(since), self.period.is_after(faults)
        for line in faults.index[~before & ~after]:
            raise self.place.fault(line, explain(line))
        if after.any():
            table = table[table["time"] < faults[after].min()]
        if before.any():
            line = since[before].idxmax()
            table, problem = table[table["time"] > since[line]], explain(line).split(". ")[0]
            self.notes = [
                f"History begins after {since[line]:%Y-%m-%d}. At {self.place.unit} {line}, {problem}."
            ]
        if table.empty:
            raise self.place.fault(faults.index[0], explain(faults.index[0]))
        return table


def lacks_open(table: pd.DataFrame) -> pd.Series:
    """Old rows and halted days have a close alone, or all but the open, and 0 or nothing for the rest."""
    no_range = (table["High"].fillna(0) == 0) & (table["Low"].fillna(0) == 0)
    return (table["Open"].fillna(0) == 0) & (
        no_range | ((table["Low"] > 0) & (table["High"] >= table["Low"]))
    )


def impossible_rows(table: pd.DataFrame) -> pd.Series:
    sound = table["Close"] > 0
    if "Open" in table:
        opening, high, low, close = (table[role] for role in OHLC)
        has_range = (opening > 0) & (low > 0) & (high >= low)
        has_range &= (np.maximum(opening, close) <= high * SLIP) & (np.minimum(opening, close) >= low / SLIP)
        sound &= has_range if has_range.all() else has_range | lacks_open(table)
    return ~sound


def what_is_wrong(row: pd.Series) -> str:
    cure = "Correct or delete the row"
    for role in row.index.intersection(OHLC):
        if pd.isna(row[role]):
            return f"{role} is empty or not a number, though the row has other prices. {cure}."
        if row[role] <= 0:
            return f"{role} is {row[role]:.10g}, and a price must be above zero. {cure}, or --start after it."
    opening, high, low, close = (f"{role} {row[role]:.10g}" for role in OHLC)
    if row["High"] < row["Low"]:
        return f"{high} is below {low}. {cure}, or give --columns if they are in another order."
    return f"{opening} or {close} lies far outside {low} to {high}. {cure}, or give --columns."


def in_time_order(
    table: pd.DataFrame, are_ticks: bool, timezone: str | None, screen: Screen
) -> tuple[pd.DataFrame, dict[str, int]]:
    """One row for each time, and the counts of those dropped or moved."""
    steps = np.sign(np.diff(table["time"].to_numpy()).astype("int64"))
    if steps.sum() < 0:
        table, steps = table.iloc[::-1], -steps
    if (steps > 0).all():
        return table, {}
    prices, count = [role for role in OHLC if role in table], len(table)
    if not are_ticks:
        table = table.drop_duplicates(["time", "offset", *prices])
    again = _comes_round_again(table, are_ticks, timezone)
    counts = {"duplicate rows dropped": count - len(table), "bars of a repeated hour kept": int(again.sum())}
    if again.any():
        table = table.assign(time=_squeezed(table["time"], again))
    table = table.sort_values("time", kind="stable")
    if are_ticks:
        nudges = np.arange(len(table)) * TICK
        return table.assign(time=(table["time"] - nudges).cummax() + nudges), counts

    twins = table[table.duplicated("time", keep=False)]
    if "Open" in table:  # the fuller bar last, as the other may have been exported unfinished
        twins = twins.iloc[np.lexsort([twins["High"] - twins["Low"], twins["time"]])]
    is_second = twins.duplicated("time")
    earlier = twins[prices].shift()
    agree = ((twins[prices] / earlier - 1).abs() < NEAR).all(axis=1)
    if "Open" in table:
        agree |= (twins["Open"] == earlier["Open"]) & earlier["Close"].between(twins["Low"], twins["High"])
    if is_second.sum() > max(3, len(table) / 10):  # not a slip: the rows have lost their times or symbols
        agree[:] = False

    def explain(line: int) -> str:
        other = twins.index[twins.index.get_loc(line) - 1]
        role = next(role for role in reversed(prices) if twins.at[line, role] != twins.at[other, role])
        return (
            f"{twins.at[line, 'time']} has {role} {twins.at[line, role]:.10g} here, but "
            f"{twins.at[other, role]:.10g} at {screen.place.unit} {other}. "
            "Delete one of the two, or keep the rows of one symbol."
        )

    table = table.drop(twins.index[twins.duplicated("time", keep="last")])
    table = screen.past(table, twins.loc[is_second & ~agree, "time"], explain)
    return table, counts | {"near duplicates dropped": int((is_second & agree).sum())}


def _comes_round_again(table: pd.DataFrame, are_ticks: bool, timezone: str | None) -> pd.Series:
    """The rows of the hour that a clock shows for the second time when summer time ends."""
    times, hours = table["time"], table["time"].dt.floor("h")
    if table["offset"].nunique() > 1:
        return table["offset"] == table["offset"].groupby(hours).transform("max") - 60
    turns_back = times < times.shift() if are_ticks else (times < times.shift()) | times.duplicated()
    suspects = pd.DatetimeIndex(hours[turns_back].unique())
    zones = [timezone] if timezone and timezone in zoneinfo.available_timezones() else _ZONES
    repeated = [suspects[suspects.tz_localize(zone, "NaT", "shift_forward").isna()] for zone in zones]
    within = hours.isin(np.concatenate(repeated))
    reached = times[within].groupby(hours).cummax()
    again = times[within] < reached if are_ticks else (times[within] < reached) | times[within].duplicated()
    return again.reindex(times.index, fill_value=False)


def _squeezed(times: pd.Series, again: pd.Series) -> pd.Series:
    """The second pass is spaced out between the first one's last stamp and the next hour."""
    hours = times.dt.floor("h")
    last = times.mask(again).groupby(hours).transform("max").fillna(hours)[again]
    room = hours[again] + HOUR - last
    share = (times[again] - hours[again] + room) / (HOUR + room)
    return times.mask(again, (last + room * share).dt.floor("us")).dt.as_unit("us")
