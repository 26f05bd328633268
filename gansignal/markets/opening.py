"""From the settings, or the caller's own frames, to markets."""

import numpy as np

from gansignal.errors import InputError
from gansignal.markets.history import Prices
from gansignal.markets.market import Market, in_one_currency
from gansignal.markets.sources import Frames, open_all_prices, open_prices, period_of
from gansignal.settings import Settings


def open_markets(frames: Frames | None, settings: Settings, *, to_latest: bool = False) -> list[Market]:
    """The caller's own prices, or else those that the settings name."""
    return markets_of(open_all_prices(frames, settings, to_latest=to_latest), settings, to_latest=to_latest)


def open_market(frame: Frames | None, settings: Settings, *, to_latest: bool = False) -> Market:
    prices = open_prices(settings, frame, to_latest=to_latest)
    return markets_of([prices], settings, to_latest=to_latest)[0]


def markets_of(histories: list[Prices], settings: Settings, *, to_latest: bool = False) -> list[Market]:
    """With `to_latest`, the period has no default end, and may be the latest bar alone."""
    return in_one_currency(
        [_in_period(prices, settings, to_latest) for prices in histories], settings.account
    )


def _in_period(prices: Prices, settings: Settings, to_latest: bool) -> Market:
    start, end = period_of(prices.source, settings, to_latest)
    times = prices.bars.index
    days = times.to_numpy().astype("datetime64[D]")
    first = int(days.searchsorted(np.datetime64(start))) if start else 0
    stop = int(days.searchsorted(np.datetime64(end), side="right")) if end else len(times)
    if to_latest and stop:
        first = min(first, stop - 1)
    elif stop - first < 2:
        raise InputError(
            f"The period from {start or 'the first bar'} to {end or 'the last bar'} "
            f"{'has one bar only' if stop > first else 'is empty'}: {prices.name} runs from "
            f"{times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}. Set --start and --end within that."
        )
    return Market(prices.until(stop), first)
