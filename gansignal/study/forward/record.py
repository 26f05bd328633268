"""What the logged orders have made, beside what the backtest led one to expect."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.trading.metrics import profit_figures
from gansignal.verdict.intervals import critical_value, standard_error

FEWEST_BARS_TO_EXPECT_FROM = 60
_WORST_RETURN = -1 + 1e-9  # ruin has no logarithm


class Track(NamedTuple):
    """What one market adds to the record."""

    equity: pd.Series  # at each close, from the log's first row on
    late: pd.Series  # by the time of each row
    expected_returns: pd.Series  # of each bar of the backtest before the log
    added_rows: int  # by this run
    grace: pd.Timedelta


@dataclasses.dataclass(frozen=True, kw_only=True)
class Performance:
    """Of some rows, over the bars that their orders were for. The latest row's bar is not over yet."""

    bars: int
    net_profit: float
    return_pct: float
    max_drawdown: float
    recovery_factor: float
    expected_low_pct: float  # where 95% of such stretches would end, if the backtest holds; else NaN
    expected_high_pct: float
    as_expected: bool | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class ForwardRecord:
    file: str
    rows: int
    late_rows: int
    added_rows: int
    grace_minutes: float
    in_time: Performance
    all_rows: Performance


def record_of(file: str, tracks: Sequence[Track]) -> ForwardRecord:
    return ForwardRecord(
        file=file,
        rows=sum(len(track.late) for track in tracks),
        late_rows=sum(int(track.late.sum()) for track in tracks),
        added_rows=sum(track.added_rows for track in tracks),
        grace_minutes=max(track.grace for track in tracks) / pd.Timedelta(minutes=1),
        in_time=_performance(tracks, in_time_only=True),
        all_rows=_performance(tracks, in_time_only=False),
    )


def _performance(tracks: Sequence[Track], *, in_time_only: bool) -> Performance:
    """Of all the markets together. A row earns the change in equity from its bar's close to the next."""

    def side_by_side(columns: list[pd.Series]) -> pd.DataFrame:
        return pd.concat(columns, axis=1, sort=True)

    counted = [track.late.index[~(track.late & in_time_only)] for track in tracks]
    earned = [
        track.equity.diff().shift(-1).reindex(times) for track, times in zip(tracks, counted, strict=True)
    ]
    profits = side_by_side(earned).dropna(how="all").sum(axis=1)
    equity = side_by_side([track.equity for track in tracks]).ffill().bfill().sum(axis=1)[profits.index]
    growth = _log_returns((profits / equity.where(equity > 0)).fillna(0)).sum()
    expected = side_by_side([track.expected_returns for track in tracks]).fillna(0).mean(axis=1)
    low, high = expected_range(_log_returns(expected), len(profits))
    figures = profit_figures(np.concatenate([[0], profits.cumsum()]))
    return Performance(
        bars=len(profits),
        **{name: float(figures[name]) for name in ("net_profit", "max_drawdown", "recovery_factor")},
        return_pct=100 * math.expm1(growth),
        expected_low_pct=100 * math.expm1(low),
        expected_high_pct=100 * math.expm1(high),
        as_expected=None if math.isnan(low) else bool(low <= growth <= high),
    )


def expected_range(returns: np.ndarray, bars: int) -> tuple[float, float]:
    """A 95% prediction interval for the sum of so many more returns. Their mean is uncertain too."""
    if bars == 0 or len(returns) < FEWEST_BARS_TO_EXPECT_FROM or not returns.any():
        return math.nan, math.nan
    share = bars / len(returns)
    margin = critical_value(1) * float(standard_error(returns)) * math.sqrt(share + share**2)
    return share * returns.sum() - margin, share * returns.sum() + margin


def _log_returns(returns: pd.Series) -> np.ndarray:
    return np.log1p(returns.to_numpy(float).clip(min=_WORST_RETURN))
