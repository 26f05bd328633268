"""The stretch of time on which trials are compared, cut by date so that it is the same in every market."""

import dataclasses
import datetime
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.study.portfolio import calendar_of, latest_bars, yearly_bars

_MOST_SPANS, _FEWEST_SPANS, _MOST_CELLS = 1024, 32, 30_000_000


@dataclasses.dataclass(frozen=True)
class Period:
    markets: list[Market]
    starts: list[int]  # by market: where it begins among the bars that votes were cast on
    trial_count: int

    @cached_property
    def calendar(self) -> pd.DatetimeIndex:
        return calendar_of(self.markets)

    @cached_property
    def yearly_bars(self) -> float:
        return yearly_bars(self.markets)

    @cached_property
    def bar_count(self) -> int:
        """In all markets together."""
        return sum(len(market.times) for market in self.markets)

    @cached_property
    def span_count(self) -> int:
        """The verdict's returns are taken at every bar, unless that is too many."""
        affordable = _MOST_CELLS // (self.trial_count * len(self.markets))
        return min(len(self.calendar) - 1, _MOST_SPANS, max(affordable, _FEWEST_SPANS))

    @cached_property
    def span_edges(self) -> list[np.ndarray]:
        """By market: its latest bar at each edge."""
        edges = np.arange(self.span_count + 1) * (len(self.calendar) - 1) // self.span_count
        return [latest_bars(market, self.calendar[edges]) for market in self.markets]

    @cached_property
    def year_edges(self) -> np.ndarray:
        """In the calendar: the first bar, then each year's last."""
        years = self.calendar.year.to_numpy()
        return np.unique([0, *np.flatnonzero(np.diff(years)), len(years) - 1])

    @cached_property
    def year_ends(self) -> list[np.ndarray]:
        """By market: its latest bar at the end of each year."""
        return [latest_bars(market, self.calendar[self.year_edges[1:]]) for market in self.markets]

    @property
    def years(self) -> list[int]:
        return self.calendar.year[self.year_edges[1:]].tolist()


def split(markets: Sequence[Market], forward: float | datetime.date | None, trial_count: int) -> list[Period]:
    """The period that ranks the trials, and any forward one, which begins with a day."""
    whole = Period(list(markets), [0] * len(markets), trial_count)
    if forward is None:
        return [whole]
    if isinstance(forward, datetime.date):
        day = forward
    else:
        day = whole.calendar[min(round((1 - forward) * len(whole.calendar)), len(whole.calendar) - 1)].date()
    cuts = [
        int(market.times.to_numpy().astype("datetime64[D]").searchsorted(np.datetime64(day)))
        for market in markets
    ]
    ranked, held_out = [], []
    for market, cut in zip(markets, cuts, strict=True):
        times = market.times
        if not 2 <= cut <= len(times) - 2:
            side = "before" if cut < 2 else "from"
            raise InputError(
                f"forward {forward} leaves {market.prices.name} too few bars {side} {day}: "
                f"its period runs from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}. "
                "Give a date well inside that, or a share such as 0.25."
            )
        ranked.append(market.cut(0, cut))
        held_out.append(market.cut(cut, len(times)))
    return [dataclasses.replace(whole, markets=ranked), Period(held_out, cuts, trial_count)]
