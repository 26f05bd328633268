"""All that a broker needs to know of each bar: bid, ask, spread, swap and the rate into the account."""

from typing import NamedTuple

import numpy as np

from gansignal.markets.conversion import Conversion
from gansignal.markets.history import OHLC, Prices
from gansignal.markets.instruments import Instrument
from gansignal.markets.interest import nightly_interest
from gansignal.markets.spreads import ask_prices, has_ask, rollover_spreads, shown_spreads
from gansignal.markets.trading_days import bar_length, nights_before, trading_days

_DAY = np.timedelta64(1, "D")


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


def pays_rollover(prices: Prices, instrument: Instrument) -> bool:
    return instrument.rolls_over and not prices.close_only and not has_ask(prices)


def quotes_of(prices: Prices, first: int, instrument: Instrument, conversion: Conversion) -> np.ndarray:
    """For the bars from `first` on."""
    times = prices.bars.index
    quotes, days = np.zeros(len(times) - first, QUOTE), trading_days(times)[first:]
    for name, bid, ask in zip(OHLC, prices.bars[OHLC].to_numpy().T, ask_prices(prices).T, strict=True):
        quotes[name.lower()], quotes[f"ask_{name.lower()}"] = bid[first:], ask[first:]
    quotes["shown_spread"] = shown_spreads(prices)[first:]
    if pays_rollover(prices, instrument):
        quotes["rollover_spread"] = rollover_spreads(prices)[first:]

    closes = quotes["close"]
    whole_days = min(int(bar_length(times) / _DAY + 0.2), 28)  # that a bar is sure to span
    quotes["fixing"], quotes["through_price"] = conversion.fixings_before(days), conversion.through_price
    closing_fixing = conversion.fixings_before(days + whole_days * _DAY)
    quotes["close_rate"] = closing_fixing / closes if conversion.through_price else closing_fixing

    quotes["single_nights"], quotes["triple_nights"] = nights_before(days)
    quotes["night_rate"][1:] = quotes["close_rate"][:-1]
    for side, share in zip(("long", "short"), nightly_interest(instrument, days), strict=True):
        quotes[f"{side}_interest"][1:] = (share * closes)[:-1]
    return quotes
