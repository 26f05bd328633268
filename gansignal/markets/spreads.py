"""What the prices show of the spread. Every estimate for a bar rests on earlier bars alone."""

import numpy as np
import pandas as pd

from gansignal.markets.history import ASK, OHLC, Prices
from gansignal.markets.trading_days import trading_days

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

    As it widens the bid drops by half of that, which shows as a habit of opening below the last close. On
    some clocks that is not at the day's first bar, so another time counts too if its habit is beyond doubt.
    """
    times, last_close = prices.bars.index, prices.bars["Close"].shift().to_numpy()
    days = trading_days(times)
    opens_day = np.concatenate([[True], days[1:] != days[:-1]])
    gaps = pd.Series(np.log(prices.bars["Open"].to_numpy() / last_close))
    alike = gaps.groupby(np.where(opens_day, -1, times.hour * 60 + times.minute))

    def of_earlier(quantile: float, bars: int, fewest: int = _FEWEST_GAPS) -> np.ndarray:
        return (
            alike.rolling(bars, fewest, closed="left").quantile(quantile).droplevel(0).sort_index().to_numpy()
        )

    dip = -np.minimum(of_earlier(0.5, EARLIER_BARS), of_earlier(0.5, _RECENT_BARS))
    habitual = opens_day if opens_day.all() else opens_day | (of_earlier(0.9, EARLIER_BARS, _RECENT_BARS) < 0)
    return np.where(habitual & (dip > 0), 2 * dip * last_close, 0)
