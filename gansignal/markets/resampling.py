"""Longer bars from finer ones."""

import datetime
import re
from calendar import SATURDAY, SUNDAY
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.calendar import DAY, HOUR, TradingWeeks, bar_length, day_lead, in_weekend
from gansignal.markets.checks import Audit
from gansignal.markets.hours import TradingHours
from gansignal.markets.prices import ASK, OHLC
from gansignal.wording import counted

_UNITS = {
    "s": ("s", "sec", "second"),
    "m": ("m", "min", "minute"),
    "h": ("h", "hr", "hour"),
    "D": ("d", "day"),
    "W": ("w", "wk", "week"),
    "M": ("mo", "mn", "month"),
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "D": 86_400, "W": 604_800, "M": 2_629_746}
# numpy's weeks begin on Thursday; the currency market's begin on Sunday.
_THURSDAY_TO_SUNDAY = np.timedelta64(3, "D")

_TICK_SLOT = pd.Timedelta(minutes=5)  # fine enough to show the trading hours
# A column that is not named here gives a long bar its last value.
_AGGREGATES = dict(zip(OHLC + ASK, ["first", "max", "min", "last"] * 2, strict=True)) | {
    "volume": "sum",
    "spread": "min",  # as MetaTrader does
}


class BarLength(NamedTuple):
    multiple: int
    unit: str
    """As numpy names it."""

    @property
    def duration(self) -> pd.Timedelta:
        return pd.Timedelta(seconds=self.multiple * _SECONDS[self.unit])

    def starts(self, times: np.ndarray) -> np.ndarray:
        """The start of the bar around each time, counted from 1970 so that no file moves it."""
        shift = _THURSDAY_TO_SUNDAY if self.unit == "W" else np.timedelta64(0, "D")
        return (times - shift).astype(f"datetime64[{self.multiple}{self.unit}]").astype(times.dtype) + shift


class Resampler:
    """Which long bar a time belongs to, in the market whose finer bars or ticks are at `times`."""

    def __init__(
        self,
        length: BarLength,
        day_start: datetime.timedelta | None,
        times: pd.DatetimeIndex,
        are_ticks: bool,
    ) -> None:
        self.length, self.are_ticks = length, are_ticks
        self.finer_times = times.floor(min(_TICK_SLOT, length.duration)).unique() if are_ticks else times
        self.builds_days = length.duration >= DAY and (np.diff(times[:100].to_numpy()) < DAY / 2).any()
        # A Sunday morning's session, as in Riyadh, is a day of its own.
        self._weeks, self._day_start = TradingWeeks(times, keeps_open=in_weekend(times)), day_start

    def stamps(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        leads = self._leads_at(times)
        times = times + leads
        if self.builds_days:
            # What is left of Sunday is Monday's, and of Saturday, Friday's.
            towards = np.select([times.day_of_week == SATURDAY, times.day_of_week == SUNDAY], [-1, 1])
            times = times + (towards * self._weeks.rests(times)).astype("timedelta64[D]")
        starts = pd.DatetimeIndex(self.length.starts(times.to_numpy()), name="time")
        return (starts if self.length.duration >= DAY else starts - leads).as_unit("us")

    def last_is_finished(self, stamps: pd.DatetimeIndex) -> bool:
        """Whether the next finer bar, by the market's usual hours, would begin a long bar after `stamps`."""
        times = self.finer_times
        leads = self._leads_at(times)  # with them, summer time does not move the hours
        following = TradingHours(times + leads).after(times[-1] + leads[-1]) - leads[-1]
        # Of ticks, only the market's close says so: another may come in the day's last second.
        has_closed = following[0] - times[-1] > HOUR and len(stamps) > 1 and self.length.duration >= DAY
        return self.stamps(following)[0] > stamps[-1] and (has_closed or not self.are_ticks)

    def _leads_at(self, times: pd.DatetimeIndex) -> np.ndarray:
        """How long before its date's midnight the day of each time starts."""
        if self._day_start is None and self.builds_days:
            return self._weeks.leads(times)
        return np.full(len(times), np.timedelta64(day_lead(self._day_start or datetime.timedelta())))


def parse_length(text: str) -> BarLength:
    """As pandas, Yahoo or MetaTrader spell it: 4h, 15min, 1wk, H4."""
    if re.fullmatch(r"\d*M", text.strip()):
        raise InputError(f"resample {text!r} could mean minutes or months. Write min or mo for the M.")
    spelling = re.sub(r"^([a-z]+)(\d+)$", r"\2\1", text.strip().lower())
    if parts := re.fullmatch(r"([1-9]\d{0,2})? ?([a-z]+?)s?", spelling):
        for unit, names in _UNITS.items():
            if parts[2] in names:
                return BarLength(int(parts[1] or 1), unit)
    raise InputError(f"resample cannot be {text!r}: give a bar's length, such as 15min, 4h, 1D, 1W or 1mo.")


def resample(
    table: pd.DataFrame,
    length: str,
    day_start: datetime.timedelta | None,
    are_ticks: bool,
    name: str,
    audit: Audit,
) -> tuple[pd.DataFrame, Resampler | None]:
    """The finished long bars, and what built them: None if the bars had that length already."""
    target, times = parse_length(length), table.index
    if len(times) < 2:
        raise InputError(f"{name} has one bar, too few to resample. Give more prices.")
    if not are_ticks:
        ratio = target.duration / (finer := bar_length(times))
        if abs(ratio - 1) < (0.1 if target.unit == "M" else 1e-9):
            return table, None
        if ratio < 1 or (target.unit != "M" and ratio % 1):
            raise InputError(
                f"The bars of {name} are {_in_words(finer)} long, so they cannot make bars of {length}. "
                "Resample to a whole multiple of that, or use finer prices."
            )
    resampler = Resampler(target, day_start, times, are_ticks)
    aggregates = {column: _AGGREGATES.get(column, "last") for column in table}
    longer = table.groupby(resampler.stamps(times)).agg(aggregates)
    if resampler.last_is_finished(longer.index):
        return longer, resampler
    if len(longer) == 1:
        raise InputError(f"{name} does not fill one bar of {length}. Resample to shorter bars.")
    audit.count("unfinished last bar dropped", 1)
    return longer.iloc[:-1], resampler


def _in_words(length: pd.Timedelta) -> str:
    seconds = length.total_seconds()
    for unit, word in ("D", "day"), ("h", "hour"), ("m", "minute"):
        if seconds % _SECONDS[unit] == 0:
            return counted(int(seconds / _SECONDS[unit]), word)
    return f"{seconds:g} s"
