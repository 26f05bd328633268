"""The known faults of price sources. Whether a bar has one is judged from the bars up to it."""

from calendar import FRIDAY, SATURDAY, SUNDAY

import numpy as np
import pandas as pd

from gansignal.markets.calendar import DAY, HOUR, in_weekend
from gansignal.markets.checks import Audit, lacks_open, outside_range
from gansignal.markets.prices import OHLC, scaled

_RESCALED = "bars in another unit rescaled"
_OTHER_UNIT = 50  # prices that are fewer times apart are in one unit
_LASTING_UNIT_BARS = 30
_LATE_CLOSE_BARS = 20
# The median of |Close - Open| / (High - Low) is about 0.45 in sound bars, and 0.02 in Yahoo's FX bars.
_LATE_CLOSE_BODY = 0.1


def rescale_single_prices(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Yahoo may give some of a bar's prices in pounds, and the rest in pence."""
    if "Open" not in table or _has_one_unit(table):
        return table
    far = np.any([_is_far(table[role] / table["Close"]) for role in OHLC[:3]], axis=0)
    rows = table.loc[far, OHLC]
    powers = rows.div(rows["Close"], axis=0).apply(_powers_of_ten)
    # A lone close goes with the other three.
    powers = powers.sub(powers[OHLC[:3]].median(axis=1).where(powers[OHLC[:3]].all(axis=1), 0), axis=0)
    # In a real collapse, no change of unit brings all four together.
    rescaled = rows / 10**powers
    powers = powers.mul(rescaled.max(axis=1) < 1.5 * rescaled.min(axis=1), axis=0)
    if powers.any(axis=None):
        audit.count(_RESCALED, powers.any(axis=1).sum())
        table = table.copy()
        table.loc[far, OHLC] = rows / 10**powers
    return table


def rescale_bars(table: pd.DataFrame, events: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Into the latest unit if it has lasted, or else the commonest. The choice changes no return."""
    if _has_one_unit(table):
        return table
    ratios = table.get("Open", table["Close"]) / table["Close"].shift()
    steps = _powers_of_ten(ratios[_is_far(ratios) & ~table["time"].isin(events["split"].dropna().index)])
    if not steps.any():
        return table
    powers = steps.reindex(table.index, fill_value=0).cumsum()
    powers -= powers.iloc[-1] if powers.tail(_LASTING_UNIT_BARS).nunique() == 1 else powers.mode().iloc[0]
    audit.count(_RESCALED, (powers != 0).sum())
    return scaled(table, 10**-powers)


def _has_one_unit(table: pd.DataFrame) -> bool:
    """Spares most files the work of looking for a far price."""
    prices = [table[role].to_numpy() for role in OHLC if role in table]
    return max(map(np.fmax.reduce, prices)) < _OTHER_UNIT * min(map(np.fmin.reduce, prices))


def _is_far(ratios: pd.Series) -> pd.Series:
    return ~ratios.between(1 / _OTHER_UNIT, _OTHER_UNIT)


def _powers_of_ten(ratios: pd.Series) -> pd.Series:
    """The power of each ratio that is near 100 or 1,000, or their inverses, and else 0."""
    powers = np.log10(ratios.where(ratios > 0))
    whole = powers.round()
    return whole.where(whole.abs().isin([2, 3]) & ((powers - whole).abs() < 0.1), 0)


def fill_opens(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """A row without an open starts at the previous close. One that has not moved either is a halted day."""
    if "Open" not in table or (table["Open"] > 0).all():
        return table
    lacking, previous = lacks_open(table), table["Close"].shift().fillna(table["Close"])
    has_range = table["Low"] > 0
    halted = lacking & ~has_range & (table["Close"] == previous) & (~lacking).cummax()
    audit.count("halted days dropped", halted.sum())
    audit.count("missing opens taken from the close before", (lacking & ~halted).sum())
    stand_in = previous.mask(has_range, previous.clip(table["Low"], table["High"]))
    opening = table["Open"].mask(lacking, stand_in)
    high = table["High"].where(has_range, np.maximum(opening, table["Close"]))
    low = table["Low"].where(has_range, np.minimum(opening, table["Close"]))
    return table.assign(Open=opening, High=high, Low=low)[~halted]


def drop_fillers(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Fillers repeat the last close, or the whole last bar, while the market is shut."""
    prices = [table[role].to_numpy() for role in OHLC if role in table]
    close = prices[-1]
    flat = (close == _previous(close)) & np.all([price == close for price in prices], axis=0)
    idle = flat | np.all([price == _previous(price) for price in prices], axis=0)
    traded = table["volume"].to_numpy() > 0 if "volume" in table else np.zeros_like(flat)
    times = table["time"].to_numpy()
    is_daily = np.append(False, np.diff(times) >= 23 * HOUR.to_numpy())
    # Until prices move on a weekend, a weekend's daily bar can only be a filler, whatever its volume says.
    suspect = idle & (is_daily | ~traded)
    if not suspect.any():
        return table
    clock = pd.DatetimeIndex(times)
    rests_at_weekends, weekday = ~_so_far(in_weekend(clock) & ~idle), clock.day_of_week
    idle_for = times - np.maximum.accumulate(np.where(idle, times[0], times))
    # On Sunday the market opens again, and then an unchanged price may be real.
    is_weekend = (weekday == SATURDAY) | ((weekday == SUNDAY) & (idle_for >= DAY.to_numpy()))
    fillers = suspect & is_weekend & rests_at_weekends

    if "Open" in table:
        opening, high, low, _ = prices
        # A file may begin in closed hours; then its first real bar says whether the feed has volume.
        has_volume = _so_far(traded) | traded[1:][~flat[1:]][:1].any()
        # Without volume, a quiet minute can be flat, but not an hour, nor the end of Friday.
        is_shut = idle_for >= HOUR.to_numpy()
        is_shut |= (weekday == FRIDAY) & (clock.hour >= 21) & rests_at_weekends
        # Bars that were made from closes are flat whenever the close is unchanged.
        has_ranges = _so_far(high - low > np.abs(close - opening))
        fillers |= flat & ~traded & (has_volume | (is_shut & has_ranges))
    audit.count("filler bars dropped", fillers.sum())
    return table[~fillers] if fillers.any() else table


def _previous(prices: np.ndarray) -> np.ndarray:
    return np.append(np.nan, prices[:-1])


def _so_far(flags: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(flags)


def widen_ranges(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    outside = outside_range(table).sum()
    audit.count("bars widened to hold their open and close", outside)
    return table.assign(High=table[OHLC].max(axis=1), Low=table[OHLC].min(axis=1)) if outside else table


def repair_late_closes(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """A late close is really the day's open, as in Yahoo's daily FX bars. The next open stands in for it."""
    late = _has_late_close(table)
    if not late.any():
        return table
    next_open = table["Open"].shift(-1)
    if "next_open" in table:
        next_open.iloc[-1] = table["next_open"].iloc[-1]
    close = table["Close"].mask(late, next_open)
    audit.count("late closes taken from the next open", (close.notna() & (close != table["Close"])).sum())
    audit.count("last bar dropped for want of a true close", close.isna().sum())
    return table.assign(Close=close).dropna(subset="Close")


def _has_late_close(table: pd.DataFrame) -> pd.Series:
    """Where the latest bars are daily, have no volume, and close very near their open."""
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
    is_late = body.rolling(_LATE_CLOSE_BARS, min_periods=1).median() < _LATE_CLOSE_BODY
    # A few small bodies can be chance, so the first bars need more of them, unless they are plainly Yahoo's.
    seen = np.arange(1, len(body) + 1)
    small_bodies = (body < _LATE_CLOSE_BODY).cumsum()
    is_sure = (seen >= _LATE_CLOSE_BARS) | (small_bodies >= 2 + seen / 2)
    if "volume" in table:
        is_sure |= ((ranged["volume"] == 0) & ((body == 0) | _were_float32(ranged[OHLC]))).cummin()
    return suspect & (is_late & is_sure).astype(float).reindex(table.index).ffill().eq(1)


def _were_float32(prices: pd.DataFrame) -> pd.Series:
    """As Yahoo's are: 140.769 comes as 140.768997."""
    has_noise = prices.ne(prices.round(5)).any(axis=1)
    return has_noise & (prices - prices.astype("float32")).abs().lt(1e-6).all(axis=1)


def _mostly(flags: pd.Series) -> pd.Series:
    """Over the latest bars up to each."""
    return flags.astype("float64").rolling(_LATE_CLOSE_BARS, min_periods=1).mean() >= 0.5
