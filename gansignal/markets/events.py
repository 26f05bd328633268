"""Splits and dividends, as a factor on the prices before each, so that returns count them."""

import numpy as np
import pandas as pd

from gansignal.markets.checks import Audit, PeriodBounds
from gansignal.markets.prices import scaled
from gansignal.tables.numbers import decimals
from gansignal.wording import counted

EVENT_COLUMNS = ["adj_close", "dividend", "split"]
# An event's step is the log of what it multiplies the earlier prices by. A step beyond this one is a split.
_SPLIT_STEP = 0.2
# A column that pays more than this a year, on most rows, states a yearly rate and no payments.
_MAX_YIELD = 0.15


def listed_in(table: pd.DataFrame) -> pd.DataFrame:
    """The `dividend` and `split` at each time that has either, once even if its row is there twice."""
    events = table.filter(["dividend", "split"])
    events = events.where((events > 0) & np.isfinite(events)).dropna(how="all")
    return events.reindex(columns=["dividend", "split"]).groupby(table["time"][events.index]).max()


def adjust(table: pd.DataFrame, events: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Scales earlier prices, and keeps the factor as `adjustment`. No event's size rests on a later bar."""
    steps = np.zeros(0)
    if not events.empty or "adj_close" in table:
        steps = _steps(table.reset_index(drop=True), events, audit).to_numpy()
    table = table.drop(columns=EVENT_COLUMNS, errors="ignore")
    if not steps.any():
        return table
    factors = np.exp(np.append(steps[1:], 0)[::-1].cumsum()[::-1])
    return scaled(table, factors).assign(adjustment=factors)


def notes(table: pd.DataFrame, period: PeriodBounds) -> list[str]:
    if "adjustment" not in table:
        return []
    steps = np.log(table["adjustment"]).diff().abs()[period.holds(table["time"])]
    kinds = {"split": steps >= _SPLIT_STEP, "dividend": steps.between(1e-9, _SPLIT_STEP, "neither")}
    listed = " and ".join(counted(bars.sum(), kind) for kind, bars in kinds.items() if bars.any())
    note = f"Returns count {listed}: earlier prices are scaled, and the latest are as quoted."
    return [note] if listed else []


def _steps(table: pd.DataFrame, events: pd.DataFrame, audit: Audit) -> pd.Series:
    """Each bar's step, or 0. `table` is indexed by position."""
    by_bar = events.groupby(table["time"].searchsorted(events.index))
    previous = table["Close"].shift()
    moves = [np.log(table[role] / previous) for role in ("Open", "Close") if role in table]

    def borne_out(steps: pd.Series) -> pd.Series:
        """Each step if the prices jump by it, and else 0: their source has allowed for it already."""
        return steps.where(np.any([(move - steps).abs() < steps.abs() / 3 for move in moves], axis=0), 0)

    splits = borne_out(-np.log(by_bar["split"].prod().reindex(table.index)))
    paid = by_bar["dividend"].sum().reindex(table.index) / (previous * np.exp(splits))
    paid = paid.where(paid < 1, 0)
    years = (table["time"].iloc[-1] - table["time"].iloc[0]).days / 365
    if (paid > 0).sum() > max(3, len(paid) / 2) and paid.sum() > _MAX_YIELD * years:
        audit.notes.append("The column of dividends is not counted: it has one on most bars.")
        paid = 0 * paid
    steps = splits + np.log1p(-paid)
    if "adj_close" not in table:
        return steps

    implied, rounding = _implied_steps(table)
    implied = implied.where(implied.abs() < _SPLIT_STEP, borne_out(implied))
    # The columns are exact, so the adjusted close speaks only for what they leave out.
    is_unlisted = (implied != 0) & ((implied - steps).abs() > 2 * rounding)
    is_listed = steps != 0
    is_misdated = ~is_listed & (is_listed.shift(1, fill_value=False) | is_listed.shift(-1, fill_value=False))
    return steps.mask(is_unlisted & ~is_misdated, implied)


def _implied_steps(table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The steps of Adj Close / Close, less those that rounding explains, and the size of that rounding."""
    closes = table[["adj_close", "Close"]]
    closes = closes.where(closes.notna().all(axis=1)).ffill()
    half_digit = 0.5 / 10.0 ** closes.apply(lambda prices: decimals(prices.to_numpy()))
    rounding = 1e-5 + (half_digit / closes).sum(axis=1)
    rounding += rounding.shift()
    steps = -np.log(closes["adj_close"] / closes["Close"]).diff()
    return steps.where(steps.abs() > rounding, 0), rounding
