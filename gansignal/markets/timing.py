"""Which bar is the latest finished one, and whether a newer one should have come."""

import dataclasses
import datetime
import functools
from calendar import SATURDAY, SUNDAY
from typing import NamedTuple

import pandas as pd

from gansignal.markets.calendar import DAY, HOUR, WEEK, day_lead
from gansignal.markets.clock import METATRADER, Clock
from gansignal.markets.fixings import BUNDLED
from gansignal.markets.hours import TradingHours
from gansignal.markets.prices import Prices

_LONGEST_GRACE = HOUR
_CLOCKS_DIFFER_BY = pd.Timedelta(minutes=5)  # a server's and this machine's, at the very most


class Bar(NamedTuple):
    """Times on the prices' clock."""

    stamp: pd.Timestamp
    opens: pd.Timestamp
    closes: pd.Timestamp


class Unfinished(NamedTuple):
    """A source's last row, while its bar runs."""

    bar: Bar
    follows: pd.Timestamp  # the stamp of the row before


@dataclasses.dataclass(frozen=True, kw_only=True)
class Timing:
    """Where the time now falls among a market's bars."""

    clock: Clock
    clock_is_assumed: bool
    instant: pd.Timestamp  # now, in UTC
    latest: Bar  # finished; it casts the vote
    following: Bar  # the order is for this one
    unfinished: Bar | None  # the source's last row, if that was left out

    @property
    def now(self) -> pd.Timestamp:
        return self.clock.reading(self.instant)

    @property
    def stale(self) -> bool:
        return self.now >= self.following.closes

    @property
    def clock_is_behind(self) -> bool:
        """Whether the prices have a bar that has not begun by this clock, so that it cannot be theirs."""
        return self.unfinished is not None and self.unfinished.opens > self.now + _CLOCKS_DIFFER_BY

    def is_within(self, grace: pd.Timedelta) -> bool:
        """Whether the latest bar closed at most that long ago. Hours in which the market is shut are free."""
        return not self.stale and self.now <= self.following.opens + grace


def usual_grace(prices: Prices) -> pd.Timedelta:
    return min(TradingHours(prices.bars.index).bar_length / 4, _LONGEST_GRACE)


def _clock_of(prices: Prices) -> Clock:
    return Clock.named(prices.timezone or (METATRADER if prices.metatrader else "UTC"))


def split_unfinished(
    prices: Prices, day_start: datetime.timedelta, now: pd.Timestamp
) -> tuple[Prices, Unfinished | None]:
    """The finished bars, and the last row if it was still running. Any row with a successor is finished."""
    if prices.source in BUNDLED or len(prices.bars) < 2:  # a fixing is whole once it is known
        return prices, None
    clock = _clock_of(prices)
    last, _ = _latest_and_following(prices, day_start)
    seen = clock.reading(now)
    if prices.path is not None:  # a row that was saved early stays unfinished, however late it is read
        saved = clock.reading(pd.Timestamp(prices.path.stat().st_mtime, unit="s", tz="UTC"))
        seen = min(seen, saved) if saved >= last.opens else seen
    if seen >= last.closes:
        return prices, None
    return prices.until(len(prices.bars) - 1), Unfinished(last, prices.bars.index[-2])


def timing_of(
    prices: Prices, unfinished: Unfinished | None, day_start: datetime.timedelta, now: pd.Timestamp
) -> Timing:
    """`prices` end with the bar that casts the vote."""
    latest, following = _latest_and_following(prices, day_start)
    running = unfinished.bar if unfinished and unfinished.follows == latest.stamp else None
    return Timing(
        clock=_clock_of(prices),
        clock_is_assumed=prices.timezone is None,
        instant=now,
        latest=latest,
        following=running or following,  # a row that is there beats one that is foretold
        unfinished=running,
    )


def _latest_and_following(prices: Prices, day_start: datetime.timedelta) -> tuple[Bar, Bar]:
    stamp, hours = prices.bars.index[-1], TradingHours(prices.bars.index)
    if (resampler := prices.resampler) is None:
        quoted = functools.partial(_quoted_bar, prices, hours, day_start)
        return quoted(stamp), quoted(hours.after(stamp)[0])

    # A resampled bar closes with the last finer bar that belongs to it, which may be still to come.
    reach = 3 * hours.bar_length
    known = resampler.finer_times[: resampler.finer_times.searchsorted(stamp + reach) + 1]
    finer = TradingHours(known)
    starts = known[known >= stamp - DAY]
    while (stamps := resampler.stamps(starts))[stamps > stamp].nunique() < 2:
        starts = starts.append(finer.after(starts[-1] if len(starts) else known[-1], reach))
    spans = starts.to_series().groupby(stamps).agg(["first", "last"]).loc[stamp:]
    quoted = functools.partial(_quoted_bar, prices, finer, day_start)
    latest, following = (
        Bar(label, quoted(first).opens, quoted(last).closes)
        for label, first, last in spans.head(2).itertuples()
    )
    return latest, following


def _quoted_bar(
    prices: Prices, hours: TradingHours, day_start: datetime.timedelta, stamp: pd.Timestamp
) -> Bar:
    """A bar as its source gives it. One of a day or more shows no hours, so its day is taken to be whole."""
    if hours.bar_length < DAY:
        return Bar(stamp, stamp, hours.end_of(stamp))
    is_evening_before = stamp != stamp.normalize() and (hours.times[-20:].day_of_week == SUNDAY).any()
    opens = stamp if is_evening_before else stamp.normalize() - day_lead(day_start)
    closes = opens + (hours.end_of(stamp) - stamp)
    if hours.bar_length == WEEK and prices.pip_size is not None:  # currencies rest at weekends
        closes = stamp.normalize() + ((SATURDAY - stamp.day_of_week - 1) % 7 + 1) * DAY - day_lead(day_start)
    return Bar(stamp, opens, closes)
