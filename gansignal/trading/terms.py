"""Trading settings in the units of one instrument, checked against its prices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.errors import InputError
from gansignal.markets import Prices
from gansignal.markets.market import Market
from gansignal.settings import TradingSettings
from gansignal.settings.trading import DEFAULT_SPREAD_BPS
from gansignal.trading.users_strategy import PARAMETERS, parameters_set_by

BASIS_POINT = 1e-4
MAX_UNITS = 2**53
_STEPS_IN_LOT = 100


class Terms(NamedTuple):
    """Sweeps keep their many terms as rows of floats, and kernels read those rows by these names."""

    open_threshold: float
    close_threshold: float
    flat_on_abstain: bool
    stop: float  # distances in price; 0 is off
    target: float
    cash: float
    exposure: float
    units: float  # of a fixed position; 0 goes by the exposure
    steps_in_unit: float  # 1 where only whole units trade
    leverage: float
    spread_share: float  # of the price. An entry pays the widest of the three.
    spread_distance: float
    follows_shown_spread: bool  # that of MetaTrader's spread column
    pays_rollover: bool
    commission_share: float  # of the value traded, on each side
    commission_per_unit: float  # in the account's currency
    long_swap: float  # on a unit for a night, in price; NaN goes by interest rates
    short_swap: float
    pip: float  # NaN if not known
    contract: float  # the units in a lot; NaN if not known

    @classmethod
    def from_row(cls, row: np.ndarray) -> "Terms":
        return cls._make(kind(value) for kind, value in zip(cls.__annotations__.values(), row, strict=True))


def as_records(terms: Sequence[Terms] | np.ndarray) -> np.ndarray:
    """For kernels, from many terms or from their (terms, fields) floats."""
    layout = np.dtype([(name, float) for name in Terms._fields], align=True)
    return np.array(terms, float, order="C").view(layout).ravel()


@inline
def whole_steps(units: float, terms: Terms) -> float:
    """Rounded down to what can be traded. The nudge keeps 0.3 from being taken for 0.29999999."""
    return float(np.floor(units * terms.steps_in_unit * (1 + 1e-15))) / terms.steps_in_unit


def terms_for(market: Market, settings: TradingSettings) -> Terms:
    """The settings in this market's units. Whatever would keep the run from trading is refused here."""
    instrument = market.instrument
    pip = settings.pip_size or instrument.pip or math.nan
    contract = _contract(market, settings)
    steps = max(1 / instrument.step, _STEPS_IN_LOT / (settings.contract_size or math.inf))
    spread_share, spread_distance, follows_shown_spread = _spread(market, settings, pip)
    terms = Terms(
        open_threshold=settings.open_threshold,
        close_threshold=settings.close_threshold,
        flat_on_abstain=settings.on_abstain == "flat",
        stop=_level_distance(market, "stop_pips", settings.stop_pips, pip),
        target=_level_distance(market, "target_pips", settings.target_pips, pip),
        cash=settings.cash,
        exposure=settings.exposure,
        units=round(settings.lots * contract * steps) / steps if settings.lots else 0,
        steps_in_unit=steps,
        leverage=settings.leverage,
        spread_share=spread_share,
        spread_distance=spread_distance,
        follows_shown_spread=follows_shown_spread,
        pays_rollover=settings.rollover_spread,
        commission_share=settings.commission_bps * BASIS_POINT,
        commission_per_unit=settings.commission_per_lot / contract if settings.commission_per_lot else 0,
        long_swap=_swap(market, "swap_long", settings.swap_long) if settings.swap else 0,
        short_swap=_swap(market, "swap_short", settings.swap_short) if settings.swap else 0,
        pip=pip,
        contract=contract,
    )
    _check_first_order(market, settings, terms)
    widest_spread = max(market.close_range[1] * spread_share, spread_distance)
    if 0 < terms.stop <= widest_spread * (1 + 1e-9):
        raise InputError(
            f"stop_pips {settings.stop_pips:g} is inside the spread, "
            f"which reaches {widest_spread / pip:.3g} pips. Widen it."
        )
    return terms


def _spread(market: Market, settings: TradingSettings, pip: float) -> tuple[float, float, bool]:
    """The terms `spread_share`, `spread_distance` and `follows_shown_spread`."""
    if market.has_ask:
        return 0, 0, False
    if settings.spread_pips is not None:
        return 0, _pips_in_price(market, "spread_pips", settings.spread_pips, pip), False
    if settings.spread_bps is not None:
        return settings.spread_bps * BASIS_POINT, 0, False
    return DEFAULT_SPREAD_BPS * BASIS_POINT, 0, True


def _level_distance(market: Market, name: str, pips: float, pip: float) -> float:
    if pips and market.prices.close_only:
        raise InputError(f"{name} {pips:g} {needs_highs_and_lows(market.prices)}")
    return _pips_in_price(market, name, pips, pip)


def _pips_in_price(market: Market, name: str, pips: float, pip: float) -> float:
    if not pips:
        return 0
    if math.isnan(pip):
        raise InputError(
            f"{name} needs pip_size, as {market.prices.name} is not known to be a currency pair. "
            "Give --pip-size, or name the pair with --symbol."
        )
    if pips * pip >= market.close_range[0]:
        raise InputError(f"{name} {pips:g}, at {pip:g} a pip, is more than the price itself. Narrow it.")
    return pips * pip


def _contract(market: Market, settings: TradingSettings) -> float:
    contract = settings.contract_size or market.instrument.contract
    for name in ("lots", "commission_per_lot"):
        if getattr(settings, name) and not contract:
            raise InputError(
                f"{name} needs contract_size, as the units in a lot of {market.prices.name} are not known. "
                "Give --contract-size, or name the pair with --symbol."
            )
    return contract or math.nan


def _swap(market: Market, name: str, points: float | None) -> float:
    if not points:
        return math.nan if points is None else 0
    if market.instrument.point is None:
        raise InputError(
            f"{name} is in points, and {market.prices.name} does not show how large one is. "
            "Name the pair with --symbol, or round the prices as your broker quotes them."
        )
    return points * market.instrument.point


def _check_first_order(market: Market, settings: TradingSettings, terms: Terms) -> None:
    price, value = market.first_close
    units = terms.units if settings.lots else whole_steps(terms.cash * terms.exposure / value, terms)
    costs = terms.spread_share + terms.spread_distance / price + terms.commission_share
    if units == 0:
        trouble = "so nothing would trade. Raise it, or the cash."
        if market.instrument.kind == "other":
            trouble += " For fractions of a unit, name the coin with --symbol or give --contract-size 1."
    elif units > MAX_UNITS:
        trouble = "too many to count exactly. Lower it, or the cash."
    elif units * (value * (1 + costs) + terms.commission_per_unit) > terms.cash * terms.leverage:
        trouble = (
            f"which with costs is more than the margin allows at leverage {terms.leverage:g}. "
            "Lower it, or raise the cash or the leverage."
        )
    else:
        return
    cash = f"{terms.cash:,.0f} {market.currency or ''}".strip()
    size = f"lots {settings.lots:g}" if settings.lots else f"exposure {settings.exposure:g}"
    raise InputError(
        f"With cash {cash} at a price of {price:g}, {size} is {units:,.10g} units of {market.prices.name}, "
        + trouble
    )


def needs_highs_and_lows(prices: Prices) -> str:
    return (
        f"cannot be tested on {prices.name}, which has closes only. "
        "Use prices with highs and lows (--data or --source yahoo), or exit on closes."
    )


def idle_settings(market: Market, settings: TradingSettings, strategy: type | None = None) -> dict[str, str]:
    """The settings that can have no effect beside these, each with the reason."""
    idle = {}
    if settings.lots:
        idle["exposure"] = "lots fixes the size"
    if settings.spread_pips is not None:
        idle["spread_bps"] = "spread_pips gives the spread"
    if market.has_ask:
        spreads = ("spread_pips", "spread_bps", "rollover_spread")
        idle |= dict.fromkeys(spreads, f"the ask in {market.prices.name} gives the spread")
    if not settings.swap:
        idle |= dict.fromkeys(("swap_long", "swap_short"), "swap is off")
    if strategy is not None:
        for name in parameters_set_by(strategy):
            idle |= dict.fromkeys(PARAMETERS[name], f"{strategy.__name__} sets {name} itself")
    return idle
