"""What every result says of its prices and its costs."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gansignal.markets.conversion import fixings
from gansignal.markets.interest import MARKUP_PCT, has_rates, policy_rates
from gansignal.markets.market import Market
from gansignal.reporting import formats
from gansignal.settings import TradingSettings
from gansignal.settings.trading import DEFAULT_SPREAD_BPS
from gansignal.study import portfolio
from gansignal.trading.terms import BASIS_POINT
from gansignal.wording import said_once

_MOST_NAMED = 3
_LONGEST_GAP_IN_FIXINGS = np.timedelta64(7, "D")  # over a weekend and a holiday


def headline(markets: Sequence[Market]) -> str:
    times = portfolio.calendar_of(markets)
    first, last = times[[0, -1]].strftime(formats.time_pattern(times))
    return f"{_named([market.prices.name for market in markets])}, {first} to {last}, {len(times):,} bars"


def price_notes(markets: Sequence[Market]) -> list[str]:
    """Of several markets, the origins and the repairs are summed up."""
    origins = list(dict.fromkeys(market.prices.origin for market in markets))
    if len(origins) > _MOST_NAMED:
        origins = [f"{origins[0]} The other {len(markets) - 1:,} markets are listed by --json."]
    repairs = ", ".join(f"{count:,} {what}" for what, count in portfolio.repairs(markets).items())
    notes = by_market({market.prices.name: market.prices.notes for market in markets})
    return [*origins, *([f"Repairs: {repairs}."] if repairs else []), *notes]


def cost_notes(
    markets: Sequence[Market], settings: TradingSettings, varied: Collection[str] = ()
) -> list[str]:
    """Which spread, commission, swap and rate were used. `varied` names the axes of a sweep."""
    costs = _CostWording(settings, varied, alone=len(markets) == 1)
    named = {market.prices.name: market for market in markets}
    summary = [
        *by_market({name: [f"Spread: {costs.spread(market)}."] for name, market in named.items()}),
        f"Commission: {costs.commission()}.",
        *by_market({name: [f"Swap: {costs.swap(market)}."] for name, market in named.items()}),
    ]
    currency = formats.currency(markets, unknown="")
    caveats = by_market({name: _caveats(market, currency, costs) for name, market in named.items()})
    return [" ".join(summary), *caveats]


def money_line(figures: Mapping[str, Any], currency: str | None) -> str:
    """Where the money went, from a run's `metrics.figures`."""
    parts = {
        "Gross": figures["profit_before_costs"],
        "spread": -figures["spread_paid"],
        "commission": -figures["commission_paid"],
        "swap": figures["swap"],
    }
    write = formats.money(100 * max(map(abs, parts.values())), "+")
    line = ", ".join(f"{name} {write(amount)}" for name, amount in parts.items())
    line = f"{line}: net {write(figures['net_profit'])} {currency or ''}".strip()
    pips, basis_points = figures["break_even_spread_pips"], figures["break_even_spread_bps"]
    if math.isnan(basis_points):
        return f"{line}."
    if basis_points < 0:
        return f"{line}. It loses even at a spread of 0."
    spread = f"{basis_points:,.1f} bp" if math.isnan(pips) else f"{pips:,.1f} pips"
    return f"{line}. Break-even spread: {spread}."


class _CostWording:
    """Figures that differ from market to market are given only for a market that is `alone`."""

    def __init__(self, settings: TradingSettings, varied: Collection[str], alone: bool) -> None:
        self.settings, self.varied, self.alone = settings, varied, alone

    def is_given(self, name: str) -> bool:
        return name in self.varied or getattr(self.settings, name) is not None

    def is_on(self, name: str) -> bool:
        return name in self.varied or bool(getattr(self.settings, name))

    def amount(self, name: str, unit: str) -> str:
        return "as varied" if name in self.varied else f"{getattr(self.settings, name):g} {unit}"

    def with_mean(self, words: str, market: Market, spreads: np.ndarray) -> str:
        if not self.alone:
            return words
        pip = self.settings.pip_size or market.instrument.pip
        sizes = spreads / (pip or market.quotes["open"] * BASIS_POINT)
        mean = sizes[sizes > 0].mean() if sizes.any() else 0
        return f"{words} ({mean:,.1f} {'pips' if pip else 'bp'} on average)"

    def spread(self, market: Market) -> str:
        quotes = market.quotes
        if market.has_ask:
            words = self.with_mean("the prices' own ask", market, quotes["ask_open"] - quotes["open"])
            unused = [name for name in ("spread_pips", "spread_bps") if self.is_given(name)]
            return words + (f", in place of {' and '.join(unused)}" if unused else "")
        default = quotes["open"] * DEFAULT_SPREAD_BPS * BASIS_POINT
        if self.is_given("spread_pips"):
            words = self.amount("spread_pips", "pips")
        elif self.is_given("spread_bps"):
            words = self.amount("spread_bps", "bp")
        elif (quotes["shown_spread"] > default).any():
            raised = f"{DEFAULT_SPREAD_BPS:g} bp, raised to MetaTrader's spread column"
            words = self.with_mean(raised, market, np.maximum(quotes["shown_spread"], default))
        else:
            words = f"{DEFAULT_SPREAD_BPS:g} bp, the default"
        rollover = quotes["rollover_spread"]
        if self.is_on("rollover_spread") and rollover.any():
            words += self.with_mean(", plus the rollover's to buy at the day's open", market, rollover)
        return words

    def commission(self) -> str:
        units = {"commission_bps": "bp", "commission_per_lot": "a lot"}
        parts = dict.fromkeys(self.amount(name, unit) for name, unit in units.items() if self.is_on(name))
        return f"{' and '.join(parts)} on each side" if parts else "none"

    def swap(self, market: Market) -> str:
        if not self.is_on("swap"):
            return "none is counted, as it is switched off"
        by_rates = f"central banks' rates (BIS), less {MARKUP_PCT:g}% a year"
        if not (self.is_given("swap_long") or self.is_given("swap_short")):
            unknown = "none is counted, as no rate is known; give --swap-long and --swap-short"
            return by_rates if has_rates(market.instrument) else unknown
        points = (
            f"points of {market.instrument.point:g}" if self.alone and market.instrument.point else "points"
        )
        otherwise = by_rates if has_rates(market.instrument) else "none is counted"
        return "; ".join(
            f"{side}, {self.amount(name, points) if self.is_given(name) else otherwise}"
            for side, name in (("long", "swap_long"), ("short", "swap_short"))
        )

    def uses_policy_rates(self, market: Market) -> bool:
        in_points = self.is_given("swap_long") and self.is_given("swap_short")
        return self.is_on("swap") and not in_points and has_rates(market.instrument)


def _caveats(market: Market, currency: str, costs: _CostWording) -> Iterator[str]:
    first, last = market.times[[0, -1]].normalize()
    if costs.uses_policy_rates(market):
        begins, ends = policy_rates().index[[0, -1]]
        if first < begins:
            yield f"No swap is counted before {begins:%Y-%m-%d}, where the bundled policy rates begin."
        if last > ends:
            yield f"The bundled policy rates end on {ends:%Y-%m-%d}; the last rates are used from then on."
    if pair := market.conversion.fixed_pair:
        latest = fixings(pair)[0][-1]
        ended = last > latest + _LONGEST_GAP_IN_FIXINGS
        stale = f" They end on {latest}; the last is used from then on." if ended else ""
        yield f"Money is converted into {market.currency} at central banks' daily fixings.{stale}"
    if currency and not market.currency:
        yield f"The prices' currency is not known, and is taken to be {currency}."
    if market.prices.close_only:
        yield "Profits are indicative: with closes only, orders fill at a price that nobody could deal at."


def by_market(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """From each market's notes, each note once: after the markets that it is about, unless that is all."""
    return said_once(notes, lambda names: f"[{_named(names)}]")


def _named(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} markets"
