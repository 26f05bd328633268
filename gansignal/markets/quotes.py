"""All that a broker needs to know of each bar: bid, ask, spread, swap and the rate into the account."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.calendar import DAY, median_gap, nights_before, trading_days
from gansignal.markets.conversion import Conversion
from gansignal.markets.instruments import Instrument
from gansignal.markets.interest import nightly_interest
from gansignal.markets.prices import ASK, OHLC, Prices

# A spread is estimated from earlier bars alone.
_EARLIER_BARS = 60
_RECENT_BARS = 20  # feeds change their habits, and a wider spread must not take months to show
_FEWEST_GAPS = 5


class Quote(NamedTuple):
    """One bar. Kernels read the same fields from an array of `QUOTE`."""

    open: float
    high: float
    low: float
    close: float
    ask_open: float  # the bid, where the prices have no ask
    ask_high: float
    ask_low: float
    ask_close: float
    rollover_spread: float  # what buying at the open pays on top
    shown_spread: float  # by MetaTrader, on earlier bars
    single_nights: float  # since the bar before
    triple_nights: float
    long_interest: float  # on a unit, for one of those nights, in the quote currency
    short_interest: float
    night_rate: float  # from the quote currency into the account's
    close_rate: float
    fixing: float  # the rate within the bar, which is divided by the price if `through_price`
    through_price: float


QUOTE = np.dtype([(name, float) for name in Quote._fields], align=True)


def quotes_of(prices: Prices, first: int, instrument: Instrument, conversion: Conversion) -> np.ndarray:
    """An array of `QUOTE`, for the bars from `first` on."""
    times = prices.bars.index
    all_days = trading_days(times)
    quotes, days = np.zeros(len(times) - first, QUOTE), all_days[first:]
    for name, bid, ask in zip(OHLC, prices.bars[OHLC].to_numpy().T, _ask_prices(prices).T, strict=True):
        quotes[name.lower()], quotes[f"ask_{name.lower()}"] = bid[first:], ask[first:]
    quotes["shown_spread"] = _shown_spreads(prices)[first:]
    if instrument.rolls_over and not prices.close_only and not has_ask(prices):
        quotes["rollover_spread"] = _rollover_spreads(prices, all_days)[first:]

    closes = quotes["close"]
    whole_days = min(int(median_gap(times) / DAY + 0.2), 28)  # that a bar is sure to span
    quotes["fixing"], quotes["through_price"] = conversion.fixings_before(days), conversion.through_price
    closing_fixing = conversion.fixings_before(days + np.timedelta64(whole_days, "D"))
    quotes["close_rate"] = closing_fixing / closes if conversion.through_price else closing_fixing

    quotes["single_nights"], quotes["triple_nights"] = nights_before(days)
    quotes["night_rate"][1:] = quotes["close_rate"][:-1]
    for side, share in zip(("long", "short"), nightly_interest(instrument, days), strict=True):
        quotes[f"{side}_interest"][1:] = (share * closes)[:-1]
    return quotes


def has_ask(prices: Prices) -> bool:
    return any(name in prices.extras and prices.extras[name].notna().any() for name in ASK)


def _ask_prices(prices: Prices) -> np.ndarray:
    """(bars, 4), as `OHLC`. Without an ask they are the bids; a missing one keeps the last spread seen."""
    bids = prices.bars[OHLC].to_numpy()
    if not has_ask(prices):
        return bids
    gaps = prices.extras.reindex(columns=ASK).to_numpy(float) - bids
    in_order_of_time = pd.Series(gaps.ravel()).ffill().fillna(0).clip(lower=0)
    opening, high, low, close = (bids + in_order_of_time.to_numpy().reshape(bids.shape)).T
    ends = [opening, close]
    return np.column_stack([opening, np.max([high, *ends], axis=0), np.min([low, *ends], axis=0), close])


def _shown_spreads(prices: Prices) -> np.ndarray:
    """In price. MetaTrader's column is each bar's least spread, and some of it is junk, hence the median."""
    if "spread" not in prices.extras:
        return np.zeros(len(prices.bars))
    earlier = prices.extras["spread"].shift().rolling(_EARLIER_BARS, min_periods=1)
    return earlier.median().fillna(0).to_numpy()


def _rollover_spreads(prices: Prices, days: np.ndarray) -> np.ndarray:
    """In price: how much wider than usual the spread is at each open. `days` are the bars' trading days.

    As it widens the bid drops by half of that, which shows as a habit of opening below the last close. On
    some clocks that is not at the day's first bar, so another time counts too if its habit is beyond doubt.
    """
    times, last_close = prices.bars.index, prices.bars["Close"].shift().to_numpy()
    opens_day = np.concatenate([[True], days[1:] != days[:-1]])
    gaps = pd.Series(np.log(prices.bars["Open"].to_numpy() / last_close))
    by_time_of_day = gaps.groupby(np.where(opens_day, -1, times.hour * 60 + times.minute))

    def of_earlier(quantile: float, bars: int, fewest: int = _FEWEST_GAPS) -> np.ndarray:
        earlier = by_time_of_day.rolling(bars, fewest, closed="left")
        return earlier.quantile(quantile).droplevel(0).sort_index().to_numpy()

    dip = -np.minimum(of_earlier(0.5, _EARLIER_BARS), of_earlier(0.5, _RECENT_BARS))
    habitual = (
        opens_day if opens_day.all() else opens_day | (of_earlier(0.9, _EARLIER_BARS, _RECENT_BARS) < 0)
    )
    return np.where(habitual & (dip > 0), 2 * dip * last_close, 0)
