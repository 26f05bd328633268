"""The stretch of time on which trials are compared, and its spans and years.

All are cut by date, so that they are the same in every market. A market's `edges` are the bars between which
its spans lie.
"""

import dataclasses
import datetime
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.signals.inputs import next_moves
from gansignal.study.portfolio import calendar_of, latest_bars, yearly_bars

_MOST_SPANS, _FEWEST_SPANS = 1024, 32
_MOST_RETURNS = 30_000_000  # of all trials, markets and spans
_SPIKE_MOVES = (
    3.7  # times the median move: 2.5 deviations, which a walk passes twice running once in 50 years
)
_NEARBY_BARS = 61
_MOST_SUSPECT = 0.2  # of the spans; long ones would otherwise all hold a small spike


@dataclasses.dataclass(frozen=True)
class Period:
    markets: list[Market]
    starts: list[int]  # by market: where it begins among the bars that votes were cast on
    trial_count: int  # the more there are, the fewer spans fit in memory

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
        affordable = _MOST_RETURNS // (self.trial_count * len(self.markets))
        return min(len(self.calendar) - 1, _MOST_SPANS, max(affordable, _FEWEST_SPANS))

    @cached_property
    def span_edges(self) -> list[np.ndarray]:
        """By market: its latest bar at each edge."""
        edges = np.arange(self.span_count + 1) * (len(self.calendar) - 1) // self.span_count
        return [latest_bars(market, self.calendar[edges]) for market in self.markets]

    @cached_property
    def suspect(self) -> np.ndarray:
        """(markets, spans): where a price spikes."""
        return np.array(list(map(suspect_spans, self.markets, self.span_edges)))

    @cached_property
    def moves(self) -> list[np.ndarray]:
        """By market: what the forecasts aim at, at each bar but the last."""
        return [next_moves(market)[:-1] for market in self.markets]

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


def split_periods(
    markets: Sequence[Market], forward: float | datetime.date | None, trial_count: int
) -> list[Period]:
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


def by_span(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From (..., steps from one bar to the next) to their sums, (..., spans)."""
    steps = np.diff(edges)
    if (steps == 1).all():
        return values[..., edges[0] : edges[-1]].astype(np.float32)
    sums = np.zeros((*values.shape[:-1], len(steps)), np.float32)
    sums[..., steps > 0] = np.add.reduceat(values[..., : edges[-1]], edges[:-1][steps > 0], axis=-1)
    return sums


def suspect_spans(market: Market, edges: np.ndarray) -> np.ndarray:
    """Those with a step onto a spike, or off one.

    Beside the spikes that are named to the user, it doubts closes that are too little off to be called wrong.
    A dozen of those are enough to fake an edge.
    """
    named, small = (
        by_span(spikes[1:] + spikes[:-1], edges)
        for spikes in (market.times.isin(market.prices.spikes).astype(float), _small_spikes(market))
    )
    return (named > 0) | (small > np.quantile(small, 1 - _MOST_SUSPECT))


def _small_spikes(market: Market) -> np.ndarray:
    """By bar: how many usual moves its close stands out from both its neighbours; 0 unless that is many."""
    moves = np.diff(np.log(market.bars["Close"].to_numpy()))
    sizes = pd.Series(np.abs(moves))
    usual = sizes.where(sizes > 0).rolling(_NEARBY_BARS, min_periods=1, center=True).median().to_numpy()
    standing_out = np.minimum(np.abs(moves[:-1]), np.abs(moves[1:])) / usual[1:]
    spiking = (moves[:-1] * moves[1:] < 0) & (standing_out > _SPIKE_MOVES)
    return np.pad(np.where(spiking, standing_out, 0), 1)
