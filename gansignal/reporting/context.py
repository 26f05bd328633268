"""What every result says of its prices and its costs."""

from collections.abc import Collection

from gansignal.markets.market import Market
from gansignal.reporting.formats import time_pattern
from gansignal.settings import TradingSettings


def headline(market: Market) -> str:
    first, last = market.times[[0, -1]].strftime(time_pattern(market.times))
    return f"{market.prices.name}, {first} to {last}, {len(market.times):,} bars"


def price_notes(market: Market) -> list[str]:
    repairs = ", ".join(f"{count:,} {what}" for what, count in market.prices.repairs.items())
    return [market.prices.origin, *([f"Repairs: {repairs}."] if repairs else [])]


def cost_notes(market: Market, settings: TradingSettings, varied: Collection[str] = ()) -> list[str]:
    spread, commission = (
        "as varied" if name in varied else f"{getattr(settings, name):g} bp"
        for name in ("spread_bps", "commission_bps")
    )
    notes = [
        f"Costs: spread {spread} an entry, commission {commission} a side. Overnight swap is not counted."
    ]
    if market.prices.close_only:
        notes.append(
            "Profits are indicative: with closes only, orders fill at a price that nobody could deal at."
        )
    return notes
