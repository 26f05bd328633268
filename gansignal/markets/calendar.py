"""When a market trades, as its bars show it."""

import numpy as np
import pandas as pd

SATURDAY = 5
DAY, YEAR = pd.Timedelta(days=1), pd.Timedelta(days=365.25)
_EXCHANGE_DAYS = 252
_LONGEST_CLOSURE = pd.Timedelta(days=14)


def in_weekend(times: pd.DatetimeIndex) -> np.ndarray:
    """From Saturday noon to Sunday noon, when currencies rest on any clock."""
    return (times - DAY / 2).day_of_week == SATURDAY


def bars_per_year(times: pd.DatetimeIndex) -> float:
    """From the usual spacing and the trading hours, so that no hole or stray date changes it."""
    gaps = pd.Series(np.diff(times.to_numpy()))
    if gaps.empty:
        return _EXCHANGE_DAYS
    spacing = gaps.median()
    is_usual = (gaps <= max(_LONGEST_CLOSURE, 5 * spacing)).to_numpy()
    gaps, times = gaps[is_usual], times[np.append(is_usual, False) | np.append(False, is_usual)]
    if spacing > 1.5 * DAY and gaps.min() > 1.5 * DAY:
        return float(f"{YEAR / gaps.mean():.3g}")
    if gaps.sum() >= 2 * YEAR:  # long enough to count the holidays too
        return float(f"{YEAR / gaps.mean():.4g}" if spacing < DAY / 2 else round(YEAR / gaps.mean()))

    counts = times.normalize().value_counts().sort_index()
    whole_days = counts.iloc[1:-1]
    if whole_days.empty:  # part of a session, unless the bars run on through midnight
        is_unbroken = len(counts) == 2 and gaps.max() < DAY / 24
        whole_days = counts.nlargest(1).clip(lower=DAY / gaps.mean() if is_unbroken else 0)
    weeks = gaps.sum() / (7 * DAY)
    by_weekday = whole_days.groupby(whole_days.index.day_of_week).agg(["median", "size"])
    usual = by_weekday.loc[by_weekday["size"] >= weeks // 2, "median"]
    # A weekday that so few bars have not shown is like the others.
    open_days = range(7 if in_weekend(times).any() and SATURDAY in counts.index.day_of_week else 5)
    unseen = len(set(open_days) - set(usual.index)) if weeks < 2 else 0
    usual_day = whole_days.quantile(0.75, interpolation="nearest")
    weekly = usual.sum() + unseen * usual_day
    has_sessions = len(open_days) == 5 and usual_day * spacing < 0.75 * DAY
    return float(weekly * (_EXCHANGE_DAYS / 5 if has_sessions else YEAR / (7 * DAY)))
