"""What the stamps of bars say of a market's calendar: its bars in a year, its trading days and its nights."""

import datetime
from calendar import FRIDAY, SATURDAY, SUNDAY
from functools import cached_property

import numpy as np
import pandas as pd

MICROSECOND, HOUR, DAY = pd.Timedelta(microseconds=1), pd.Timedelta(hours=1), pd.Timedelta(days=1)
WEEK, YEAR = pd.Timedelta(days=7), pd.Timedelta(days=365.25)
_EXCHANGE_DAYS = 252
_LONGEST_CLOSURE = 2 * WEEK
_ONE_DAY = np.timedelta64(1, "D")


def in_weekend(times: pd.DatetimeIndex) -> np.ndarray:
    """From Saturday noon to Sunday noon, when currencies rest on any clock."""
    return (times - DAY / 2).day_of_week == SATURDAY


def bar_length(times: pd.DatetimeIndex) -> pd.Timedelta:
    """The lower quartile of the gaps between bars, since closed hours only lengthen them."""
    return times.to_series().diff().quantile(0.25, "lower") if len(times) > 1 else DAY


def median_gap(times: pd.DatetimeIndex) -> pd.Timedelta:
    return pd.Timedelta(np.median(np.diff(times.to_numpy()))) if len(times) > 1 else DAY


def day_lead(day_start: datetime.timedelta) -> datetime.timedelta:
    """How long before its date's midnight a trading day begins. One that starts at 17:00 is tomorrow's."""
    return DAY - day_start if day_start >= DAY / 2 else -day_start


def bars_per_year(times: pd.DatetimeIndex) -> float:
    """From the usual spacing and the trading hours, so that no hole or stray date changes it."""
    if len(times) < 2:
        return _EXCHANGE_DAYS
    gaps, spacing = pd.Series(np.diff(times.to_numpy())), median_gap(times)
    is_usual = (gaps <= max(_LONGEST_CLOSURE, 5 * spacing)).to_numpy()
    gaps, times = gaps[is_usual], times[np.append(is_usual, False) | np.append(False, is_usual)]
    if spacing > 1.5 * DAY and gaps.min() > 1.5 * DAY:  # weeks or months
        return float(f"{YEAR / gaps.mean():.3g}")
    if gaps.sum() >= 2 * YEAR:  # long enough to count the holidays too
        return float(f"{YEAR / gaps.mean():.4g}" if spacing < DAY / 2 else round(YEAR / gaps.mean()))

    # Otherwise, a usual week is built from the usual count of bars on each weekday.
    counts = times.normalize().value_counts().sort_index()
    whole_days = counts.iloc[1:-1]
    if whole_days.empty:  # part of a session, unless the bars run on through midnight
        is_unbroken = len(counts) == 2 and gaps.max() < HOUR
        whole_days = counts.nlargest(1).clip(lower=DAY / gaps.mean() if is_unbroken else 0)
    weeks = gaps.sum() / WEEK
    by_weekday = whole_days.groupby(whole_days.index.day_of_week).agg(["median", "size"])
    usual = by_weekday.loc[by_weekday["size"] >= weeks // 2, "median"]
    # A weekday that so few bars have not shown is like the others.
    open_days = range(7 if in_weekend(times).any() and SATURDAY in counts.index.day_of_week else 5)
    unseen = len(set(open_days) - set(usual.index)) if weeks < 2 else 0
    usual_day = whole_days.quantile(0.75, interpolation="nearest")
    weekly = usual.sum() + unseen * usual_day
    has_sessions = len(open_days) == 5 and usual_day * spacing < 0.75 * DAY
    return float(weekly * (_EXCHANGE_DAYS / 5 if has_sessions else YEAR / WEEK))


def trading_days(times: pd.DatetimeIndex) -> np.ndarray:
    """Each bar's, as datetime64[D]. Many feeds stamp a day, or its first hours, with the evening before."""
    if median_gap(times) < 20 * HOUR:
        lead = TradingWeeks(times, keeps_open=times.day_of_week == SATURDAY).leads(times)
    else:
        lead = _daily_leads(times)
    return (times.to_numpy() + lead).astype("datetime64[D]")


def nights_before(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The single and the triple rollovers since the bar before. Wednesday's settles the weekend too."""
    earlier = np.concatenate([days[:1], days[:-1]])
    return (
        np.busday_count(earlier, days, weekmask="Mon Tue Thu Fri"),
        np.busday_count(earlier, days, weekmask="Wed"),
    )


def _daily_leads(times: pd.DatetimeIndex) -> np.ndarray:
    """Daily bars stamped Sunday to Thursday cover the next day. On some clocks only summer's are."""
    early, weekday, evening = np.zeros(len(times), bool), times.day_of_week, times.hour >= 12
    for alike in (evening, ~evening):
        early[alike] = (weekday[alike] == SUNDAY).sum() > 2 * (weekday[alike] == FRIDAY).sum()
    return early * _ONE_DAY


class TradingWeeks:
    """Which weekends the market of some intraday `times` rests, and when the days of each week begin."""

    def __init__(self, times: pd.DatetimeIndex, keeps_open: np.ndarray) -> None:
        """`keeps_open` marks the times that show a market to trade through their weekend."""
        # The weekends that the prices span speak for the earlier and later ones.
        self._first_weekend = _weekend_of(times[:1] + WEEK / 2)[0]
        self._last_weekend = _weekend_before(times[-1:])[0]
        self._open_weekends = np.unique(_weekend_of(times[keeps_open]))
        self._times = times

    def rests(self, times: pd.DatetimeIndex) -> np.ndarray:
        """Whether the market is shut on the weekend nearest to each time."""
        return self._is_shut(_weekend_of(times))

    def leads(self, times: pd.DatetimeIndex) -> np.ndarray:
        """How long before its date's midnight the trading day of each time begins."""
        weeks = self._lead_hours.index.searchsorted(_weekend_before(times), side="right") - 1
        return self._lead_hours.to_numpy()[weeks.clip(0)].astype("timedelta64[h]")

    def _is_shut(self, weekends: np.ndarray) -> np.ndarray:
        return ~np.isin(np.clip(weekends, self._first_weekend, self._last_weekend), self._open_weekends)

    @cached_property
    def _lead_hours(self) -> pd.Series:
        """From each weekend on. A week that opens on Sunday evening starts each of its days at that hour."""
        openings = self._times.to_series().groupby(_weekend_before(self._times)).first()
        hours = (24 - openings.dt.hour).where(openings.dt.day_of_week == SUNDAY, 0)
        hours = hours * self._is_shut(hours.index.to_numpy())
        if len(hours) > 1 and not hours.iloc[0]:  # the prices may begin in mid-week
            hours = hours.iloc[1:]
        # Summer time moves the opening by an hour. A holiday moves it further, but not the other days.
        usual = hours.rolling(5, min_periods=1).quantile(0.5, interpolation="higher")
        return hours.where((hours - usual).abs() <= 1, usual).astype(int)


def _weekend_of(times: pd.DatetimeIndex) -> np.ndarray:
    """The number of the nearest weekend: weeks from Thursday, as numpy counts them."""
    return times.to_numpy().astype("datetime64[W]").astype("int64")


def _weekend_before(times: pd.DatetimeIndex) -> np.ndarray:
    """The number of the latest weekend to have reached Saturday noon."""
    return _weekend_of(times - 2.5 * DAY)
