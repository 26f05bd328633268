"""The known faults of price sources. Whether a bar has one is judged from the bars up to it."""

import numpy as np
import pandas as pd

from gansignal.markets.calendar import DAY, SATURDAY, in_weekend
from gansignal.markets.checks import HOUR, lacks_open
from gansignal.markets.history import OHLC
from gansignal.tables.place import Place

WINDOW = 20
# The median of |Close - Open| / (High - Low) is about 0.45 in sound bars, and 0.02 in Yahoo's FX bars.
LATE_CLOSE_BODY = 0.1

Repaired = tuple[pd.DataFrame, dict[str, int]]


def with_opens(table: pd.DataFrame) -> Repaired:
    """A row without an open starts at the previous close. One that has not moved either is a halted day."""
    if "Open" not in table or (table["Open"] > 0).all():
        return table, {}
    lacking, previous = lacks_open(table), table["Close"].shift().fillna(table["Close"])
    has_range = table["Low"] > 0
    halted = lacking & ~has_range & (table["Close"] == previous) & (~lacking).cummax()
    opening = table["Open"].mask(
        lacking, previous.mask(has_range, previous.clip(table["Low"], table["High"]))
    )
    table = table.assign(
        Open=opening,
        High=table["High"].where(has_range, np.maximum(opening, table["Close"])),
        Low=table["Low"].where(has_range, np.minimum(opening, table["Close"])),
    )
    counts = {"halted days dropped": halted, "missing opens taken from the close before": lacking & ~halted}
    return table[~halted], {what: int(rows.sum()) for what, rows in counts.items()}


def without_fillers(table: pd.DataFrame) -> Repaired:
    """Fillers repeat the last close while the market is shut."""
    prices = [table[role].to_numpy() for role in OHLC if role in table]
    unmoved = prices[-1] == _previous(prices[-1])
    flat = unmoved & np.all([price == prices[-1] for price in prices], axis=0)
    idle = flat | np.all([price == _previous(price) for price in prices], axis=0)
    traded = table["volume"].to_numpy() > 0 if "volume" in table else np.zeros_like(flat)
    times = table["time"].to_numpy()
    is_daily = np.append(False, np.diff(times) >= 23 * HOUR.to_numpy())
    if not (idle & (is_daily | ~traded)).any():
        return table, {}
    # Until prices move on a weekend, a weekend's day can only be a filler, whatever its volume says.
    clock = pd.DatetimeIndex(times)
    rests, weekday = ~_so_far(in_weekend(clock) & ~idle), clock.day_of_week
    idle_for = times - np.maximum.accumulate(np.where(idle, times[0], times))
    # On Sunday the market opens again, and then an unchanged price may be real.
    weekend = (weekday == SATURDAY) | ((weekday > SATURDAY) & (idle_for >= DAY.to_numpy()))
    fillers = idle & weekend & rests & (is_daily | ~traded)

    if "Open" in table:
        opening, high, low, close = prices
        # A file may begin in closed hours; then its first real bar says whether the feed has volume.
        has_volume = _so_far(traded) | traded[1:][~flat[1:]][:1].any()
        # Without volume, a quiet minute can be flat, but not an hour, nor the end of Friday.
        is_shut = idle_for >= HOUR.to_numpy()
        is_shut |= (weekday == SATURDAY - 1) & (clock.hour >= 21) & rests
        # Bars that were made from closes are flat whenever the close is unchanged.
        has_ranges = _so_far(high - low > np.abs(close - opening))
        fillers |= flat & ~traded & (has_volume | (is_shut & has_ranges))
    return table[~fillers] if fillers.any() else table, {"filler bars dropped": int(fillers.sum())}


def _previous(prices: np.ndarray) -> np.ndarray:
    return np.append(np.nan, prices[:-1])


def _so_far(flags: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(flags)


def refuse_misreading(table: pd.DataFrame, place: Place) -> None:
    """A repair that has to touch most of the bars means that their columns were misread."""
    outside = _outside_their_range(table)
    if outside.sum() > max(3, len(table) / 2):
        raise place.fault(
            int(outside.idxmax()),
            f"in {outside.sum():,} of {len(table):,} bars the open or close lies outside the range, "
            "so the columns must be in another order, or only some are adjusted. Name them, as in "
            "--columns date,low,high,open,close (skip leaves one out).",
        )


def widen_ranges(table: pd.DataFrame) -> Repaired:
    count = int(_outside_their_range(table).sum())
    if count:
        table = table.assign(High=table[OHLC].max(axis=1), Low=table[OHLC].min(axis=1))
    return table, {"bars widened to hold their open and close": count}


def _outside_their_range(table: pd.DataFrame) -> pd.Series:
    ends = table["Open"], table["Close"]
    return (np.maximum(*ends) > table["High"]) | (np.minimum(*ends) < table["Low"])


def with_true_closes(table: pd.DataFrame) -> Repaired:
    late = _late_closes(table)
    if not late.any():
        return table, {}
    next_open = table["Open"].shift(-1)
    if "next_open" in table:
        next_open.iloc[-1] = table["next_open"].iloc[-1]
    close = table["Close"].mask(late, next_open)
    orphans = int(close.isna().sum())
    return table.assign(Close=close).dropna(subset="Close"), {
        "late closes taken from the next open": int((close != table["Close"]).sum()) - orphans,
        "last bar dropped for want of a true close": orphans,
    }


def _late_closes(table: pd.DataFrame) -> pd.Series:
    """Daily bars without volume whose Close is really the day's open, as in Yahoo's FX prices."""
    gaps = table["time"].diff()
    # The first bar is judged by the gap after it, which has passed by the time that it closes.
    daily = gaps.fillna(gaps.iloc[:2].max()).between(23 * HOUR, 5 * DAY)
    if daily.sum() < 2:
        return daily & False
    suspect = _mostly(daily)
    if not suspect.any():
        return suspect
    if "volume" in table:
        suspect &= _mostly(~(table["volume"] > 0))
    ranged = table[table["High"] > table["Low"]]
    body = (ranged["Close"] - ranged["Open"]).abs() / (ranged["High"] - ranged["Low"])
    is_late = body.rolling(WINDOW, min_periods=1).median() < LATE_CLOSE_BODY
    # A few small bodies can be chance, so the first bars need more of them, unless they are plainly Yahoo's.
    seen = np.arange(1, len(body) + 1)
    is_sure = (seen >= WINDOW) | ((seen >= 4) & ((body < LATE_CLOSE_BODY).cumsum() >= 2 + seen / 2))
    if "volume" in table:
        is_sure |= ((ranged["volume"] == 0) & ((body == 0) | _were_float32(ranged[OHLC]))).cummin()
    return suspect & (is_late & is_sure).astype(float).reindex(table.index).ffill().eq(1)


def _were_float32(prices: pd.DataFrame) -> pd.Series:
    """As Yahoo's are: 140.769 comes as 140.768997."""
    return (prices - prices.astype("float32")).abs().lt(1e-6).all(axis=1) & prices.ne(prices.round(5)).any(
        axis=1
    )


def _mostly(flags: pd.Series) -> pd.Series:
    """Over the window up to each bar."""
    return flags.astype("float64").rolling(WINDOW, min_periods=1).mean() >= 0.5
