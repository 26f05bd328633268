"""The bars that a market will have, foretold from the weekly hours and the holidays that its bars show."""

import datetime
from calendar import FRIDAY, MONDAY, SATURDAY
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekdays

from gansignal.markets.calendar import DAY, WEEK, bar_length

_MONTH = pd.Timedelta(days=28)
_USUAL_WEEKS = 7  # enough that a run of holidays on one weekday stays a minority
_HOLIDAY_YEARS = 4  # a date can fall on a weekend in two years running
_LONGEST_CLOSURE = pd.Timedelta(days=32)
_MOST_AT_ONCE = 5000  # bars that one step of a search looks at


class TradingHours:
    """`times` are the starts of a market's bars, on its own clock."""

    def __init__(self, times: pd.DatetimeIndex) -> None:
        self.times = times
        # Ticks count as bars of a second at least.
        self.bar_length = max(bar_length(times[-500:]), pd.Timedelta(seconds=1))

    @property
    def timeframe(self) -> str:
        """The bars' length as MetaTrader names it: M30, H4, D1, W1, MN1."""
        if self.bar_length >= _MONTH:
            return f"MN{self._months}"
        seconds = self.bar_length.total_seconds()
        units = {"W": 604_800, "D": 86_400, "H": 3600, "M": 60}
        unit = next((unit for unit, length in units.items() if seconds % length == 0), "S")
        return f"{unit}{seconds / units.get(unit, 1):g}"

    def end_of(self, start: pd.Timestamp) -> pd.Timestamp:
        return start + self._step

    def after(self, time: pd.Timestamp, span: pd.Timedelta | None = None) -> pd.DatetimeIndex:
        """The start of the bar that follows the one at `time`, and of any others within `span` of that."""
        following = self.end_of(time)
        if self.bar_length >= WEEK:
            return pd.date_range(following, following + (span or pd.Timedelta(0)), freq=self._step)
        first = self._first_open_from(following)
        return self._open_from(first, span).union([first]) if span else pd.DatetimeIndex([first])

    @cached_property
    def _step(self) -> pd.Timedelta | pd.DateOffset:
        return self.bar_length if self.bar_length < _MONTH else pd.DateOffset(months=self._months)

    @property
    def _months(self) -> int:
        return round(self.bar_length / (30 * DAY))

    @cached_property
    def _end(self) -> np.datetime64:
        return self.end_of(self.times[-1]).to_numpy()

    @cached_property
    def _trades_on_saturdays(self) -> bool:
        middles = self.times[self.times > self.times[-1] - _USUAL_WEEKS * WEEK] + self.bar_length / 2
        return bool(((middles.day_of_week == SATURDAY) & (middles.hour >= 12)).any())

    def _first_open_from(self, start: pd.Timestamp) -> pd.Timestamp:
        """The first bar at or after `start`. It is usually `start`, so the search begins with short steps."""
        searched, count = start, 1
        while searched < start + _LONGEST_CLOSURE:
            if len(bars := self._open_from(searched, (count - 1) * self.bar_length)):
                return bars[0]
            searched, count = searched + count * self.bar_length, min(4 * count, _MOST_AT_ONCE)
        return start

    def _open_from(self, first: pd.Timestamp, span: pd.Timedelta) -> pd.DatetimeIndex:
        starts = pd.date_range(first, first + span, freq=self.bar_length)
        # A bar is judged by its middle, which stays within it when summer time moves the stamps.
        middles = starts + self.bar_length / 2
        is_open, days = self._is_usual(middles.to_numpy()), middles.normalize()
        for day in days[is_open].unique():
            is_open[days == day] &= ~self._is_holiday(day, middles[days == day])
        return starts[is_open]

    def _has_bar(self, moments: np.ndarray) -> np.ndarray:
        starts = self.times.to_numpy()
        latest = starts.searchsorted(moments.astype(starts.dtype), side="right") - 1
        return (latest >= 0) & (moments - starts[latest] < self.bar_length.to_numpy())

    def _is_covered(self, moments: np.ndarray) -> np.ndarray:
        return (moments >= self.times[0].to_numpy()) & (moments < self._end)

    def _is_usual(self, moments: np.ndarray) -> np.ndarray:
        """Whether most of the latest weeks had a bar at that hour of the week."""
        known, traded = self._count_latest(moments, WEEK, _USUAL_WEEKS)
        if known.all():
            return 2 * traded >= known
        # Less than a week of bars shows the hours of a day, but not the days of a week.
        known_daily, traded_daily = self._count_latest(moments, DAY, 7)
        is_working_day = np.is_busday(moments.astype("datetime64[D]")) | self._trades_on_saturdays
        guess = is_working_day & ((traded_daily > 0) | (known_daily == 0))
        return np.where(known > 0, 2 * traded >= known, guess)

    def _count_latest(self, moments: np.ndarray, cycle: pd.Timedelta, count: int) -> tuple[np.ndarray, ...]:
        """For each moment's time of day or week: how many of the latest cycles cover it, and had a bar."""
        in_next_cycle = self._end + (moments - self._end) % cycle.to_numpy()
        earlier = in_next_cycle[..., None] - np.arange(1, count + 1) * cycle.to_numpy()
        return self._is_covered(earlier).sum(axis=-1), self._has_bar(earlier).sum(axis=-1)

    def _is_holiday(self, day: pd.Timestamp, moments: pd.DatetimeIndex) -> np.ndarray:
        """Whether the market was shut at those hours the last two times that this day came round."""
        days_ago = (day.to_numpy() - np.array([*_anniversaries(day.date())], "datetime64[D]"))[..., None]
        then = moments.to_numpy() - days_ago  # (holiday rules, years, moments)
        expected = self._is_covered(then) & self._is_usual(then)
        expected &= expected.cumsum(axis=1) <= 2
        was_shut = expected.any(axis=1) & ~(expected & self._has_bar(then)).any(axis=1)
        return was_shut.any(axis=0) | (_is_christmas_or_new_year(moments) & (not self._trades_on_saturdays))


def _is_christmas_or_new_year(moments: pd.DatetimeIndex) -> np.ndarray:
    """From noon on the eve, and on the Monday after one that is a Sunday. No history is needed for these."""

    def is_feast(times: pd.DatetimeIndex) -> np.ndarray:
        return np.isin(100 * times.month + times.day, (1225, 101))

    is_eve = is_feast(moments + DAY) & (moments - moments.normalize() > DAY / 2)
    return is_feast(moments) | is_eve | (is_feast(moments - DAY) & (moments.day_of_week == MONDAY))


def _anniversaries(day: datetime.date) -> Iterator[list[datetime.date]]:
    """For each rule that can fix a holiday, the days that would have been this one, latest first."""
    years = range(day.year - 1, day.year - 1 - _HOLIDAY_YEARS, -1)
    # A holiday that falls on a weekend is kept on the nearest working day.
    for moved in {MONDAY: (0, -1, -2), FRIDAY: (0, 1)}.get(day.weekday(), (0,)):
        yield [day + moved * DAY + relativedelta(years=year - day.year) for year in years]

    same_weekday = weekdays[day.weekday()]
    yield [day + relativedelta(year=year, day=1, weekday=same_weekday((day.day + 6) // 7)) for year in years]
    if (day + WEEK).month != day.month:
        yield [day + relativedelta(year=year, day=31, weekday=same_weekday(-1)) for year in years]

    from_easter = day - easter(day.year)
    if from_easter.days in (-3, -2, 1, 39, 50):  # Maundy Thursday to Whit Monday
        yield [easter(year) + from_easter for year in years]
