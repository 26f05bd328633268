"""Trading settings in the units of one instrument, checked against its prices."""

import math
from typing import NamedTuple

import numpy as np

from gansignal.errors import InputError
from gansignal.markets import Prices
from gansignal.markets.market import Market
from gansignal.settings import TradingSettings

LOT = 100_000
MAX_UNITS = 2**53


class Terms(NamedTuple):
    open_threshold: float
    close_threshold: float
    flat_on_abstain: bool
    stop: float  # distances in price; 0 is off
    target: float
    units: int
    cash: float
    leverage: float
    spread: float  # fractions of the price
    commission: float

    @classmethod
    def from_row(cls, row: np.ndarray) -> "Terms":
        """Sweeps keep their many terms as rows of floats."""
        return cls._make(kind(value) for kind, value in zip(cls.__annotations__.values(), row, strict=True))


def terms_for(market: Market, settings: TradingSettings) -> Terms:
    """Whatever would keep the run from trading is refused here."""
    prices, closes = market.prices, market.ohlc[:, 3]
    spread, commission = settings.spread_bps / 10_000, settings.commission_bps / 10_000
    units = _units(settings, float(closes[0]), spread + commission)
    stop, target = (
        _distance(name, settings, prices, closes, spread) for name in ("stop_pips", "target_pips")
    )
    flat = settings.on_abstain == "flat"
    thresholds = settings.open_threshold, settings.close_threshold
    return Terms(*thresholds, flat, stop, target, units, settings.cash, settings.leverage, spread, commission)


def _units(settings: TradingSettings, price: float, costs: float) -> int:
    if settings.lots is None:
        units, cause = (
            math.floor(settings.cash * settings.exposure / price),
            f"exposure {settings.exposure:g}",
        )
    else:
        units, cause = round(settings.lots * LOT), f"lots {settings.lots:g}"
    order = f"With cash {settings.cash:,.0f} at a price of {price:g}, {cause} is {units:,} units"
    if units == 0:
        raise InputError(f"{order}, so nothing would trade. Raise it, or the cash.")
    if units > MAX_UNITS:
        raise InputError(f"{order}, too many to count exactly. Lower it, or the cash.")
    if units * price * (1 + costs) > settings.cash * settings.leverage:
        raise InputError(
            f"{order}, which with costs is more than the margin allows at leverage {settings.leverage:g}. "
            "Lower it, or raise the cash or the leverage."
        )
    return units


def _distance(
    name: str, settings: TradingSettings, prices: Prices, closes: np.ndarray, spread: float
) -> float:
    pips = getattr(settings, name)
    if not pips:
        return 0.0
    if prices.close_only:
        raise InputError(f"{name} {pips:g} {needs_highs_and_lows(prices)}")
    pip_size = settings.pip_size or prices.pip_size
    if pip_size is None:
        raise InputError(
            f"{name} needs pip_size, as {prices.name} is not known to be a currency pair. "
            "Give --pip-size, or name the pair with --symbol."
        )
    widest = closes.max() * spread / pip_size
    if pips <= widest * (1 + 1e-9):
        raise InputError(f"{name} {pips:g} is inside the spread, which reaches {widest:.3g} pips. Widen it.")
    if pips * pip_size >= closes.min():
        raise InputError(f"{name} {pips:g}, at {pip_size:g} a pip, is more than the price itself. Narrow it.")
    return pips * pip_size


def needs_highs_and_lows(prices: Prices) -> str:
    return (
        f"cannot be tested on {prices.name}, which has closes only. "
        "Use prices with highs and lows (--data or --source yahoo), or exit on closes."
    )
