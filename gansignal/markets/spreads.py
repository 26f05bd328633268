"""What the prices show of the spread. Every estimate for a bar rests on earlier bars alone."""

import numpy as np
import pandas as pd

from gansignal.markets.history import ASK, OHLC, Prices
from gansignal.markets.trading_days import is_intraday

EARLIER_BARS = 60
_RECENT_BARS = 20  # feeds change their habits, and a wider spread must not take months to show
_FEWEST_GAPS = 5


def has_ask(prices: Prices) -> bool:
    return any(name in prices.extras and prices.extras[name].notna().any() for name in ASK)


def ask_prices(prices: Prices) -> np.ndarray:
    """(bars, 4), as `OHLC`. Without an ask they are the bids; a missing one keeps the last spread seen."""
    bids = prices.bars[OHLC].to_numpy()
    if not has_ask(prices):
        return bids
    gaps = prices.extras.reindex(columns=ASK).to_numpy(float) - bids
    in_order_of_time = pd.Series(gaps.ravel()).ffill().fillna(0).clip(lower=0)
    opening, high, low, close = (bids + in_order_of_time.to_numpy().reshape(bids.shape)).T
    ends = [opening, close]
    return np.column_stack([opening, np.max([high, *ends], axis=0), np.min([low, *ends], axis=0), close])


def shown_spreads(prices: Prices) -> np.ndarray:
    """In price. MetaTrader's column is each bar's least spread, and some of it is junk, hence the median."""
    if "spread" not in prices.extras:
        return np.zeros(len(prices.bars))
    earlier = prices.extras["spread"].shift().rolling(EARLIER_BARS, min_periods=1)
    return earlier.median().fillna(0).to_numpy()


def rollover_spreads(prices: Prices) -> np.ndarray:
    """In price: how much wider than usual the spread is at each open.

    As it widens the bid drops by half of that, which shows as a habit of opening below the last close. The
    rollover's hour depends on the feed's clock, so each time of day is measured by itself.
    """
    times, last_close = prices.bars.index, prices.bars["Close"].shift().to_numpy()
    clock = times.hour * 60 + times.minute if is_intraday(times) else np.zeros(len(times))
    gaps = pd.Series(np.log(prices.bars["Open"].to_numpy() / last_close))
    alike = gaps.groupby(np.asarray(clock))
    medians = [
        alike.rolling(bars, _FEWEST_GAPS, closed="left").median().droplevel(0).sort_index()
        for bars in (EARLIER_BARS, _RECENT_BARS)
    ]
    dip = -np.min(medians, axis=0)
    return np.where(dip > 0, 2 * dip * last_close, 0)
