"""The known faults of price sources. Whether a bar has one is judged from the bars up to it."""

import numpy as np
import pandas as pd

WINDOW = 20
# The median of |Close - Open| / (High - Low) is about 0.45 in sound bars, and 0.02 in Yahoo's FX bars.
LATE_CLOSE_BODY = 0.1


def repair_bars(bars: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """`bars` has Open, High, Low and Close in time order, and may have volume and next_open."""
    fillers = _fillers(bars)
    if fillers.any():
        bars = bars[~fillers]

    late = _late_closes(bars)
    moved = orphans = 0
    if late.any():
        next_open = bars["Open"].shift(-1)
        if "next_open" in bars and bars["next_open"].iloc[-1] > 0:
            next_open.iloc[-1] = bars["next_open"].iloc[-1]
        close = bars["Close"].mask(late, next_open)
        orphans = int(close.isna().sum())
        moved = int((close != bars["Close"]).sum()) - orphans
        bars = bars.assign(Close=close).dropna(subset="Close")

    bars, widened = widen_ranges(bars)
    return bars, {
        "filler bars dropped": int(fillers.sum()),
        "late closes taken from the next open": moved,
        "last bar dropped for want of a true close": orphans,
    } | widened


def widen_ranges(bars: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    high = np.maximum(bars["High"], np.maximum(bars["Open"], bars["Close"]))
    low = np.minimum(bars["Low"], np.minimum(bars["Open"], bars["Close"]))
    count = int(((high != bars["High"]) | (low != bars["Low"])).sum())
    return bars.assign(High=high, Low=low), {"bars widened to hold their open and close": count}


def _fillers(bars: pd.DataFrame) -> pd.Series:
    """Flat bars without volume at the previous close, in a feed that does report volume."""
    if "volume" not in bars:
        return pd.Series(False, index=bars.index)
    previous = bars["Close"].shift()
    idle = bars["volume"] == 0
    for role in "Open", "High", "Low", "Close":
        idle &= bars[role] == previous
    # A file may begin in closed hours; then its first real bar says whether the feed has volume.
    traded = bars["volume"] > 0
    opens_with_volume = traded.iloc[1:][~idle.iloc[1:]].iloc[:1].any()
    return idle & (traded.cummax() | opens_with_volume)


def _late_closes(bars: pd.DataFrame) -> pd.Series:
    """Daily bars without volume whose Close is really the day's open, as in Yahoo's FX prices."""
    gaps = bars.index.to_series().diff()
    daily = gaps.between(pd.Timedelta(hours=23), pd.Timedelta(hours=25))
    if not daily.any():
        return daily
    suspect = _mostly(daily)
    if "volume" in bars:
        suspect &= _mostly(~(bars["volume"] > 0))
    ranged = bars[bars["High"] > bars["Low"]]
    body = (ranged["Close"] - ranged["Open"]).abs() / (ranged["High"] - ranged["Low"])
    usual_body = body.rolling(WINDOW).median().reindex(bars.index).ffill().bfill()
    return suspect & (usual_body < LATE_CLOSE_BODY)


def _mostly(flags: pd.Series) -> pd.Series:
    """Over the window up to each bar. Bars before the first full window follow it."""
    return flags.astype("float64").rolling(WINDOW).mean().bfill() >= 0.5
