"""Splits and dividends, as a factor on the prices before each, so that returns count them."""

import numpy as np
import pandas as pd

from gansignal.markets.checks import Period
from gansignal.markets.history import scaled
from gansignal.markets.rows import EVENTS
from gansignal.tables.numbers import decimals

# In logs. An adjusted close that steps by more than this claims a split, which the prices must bear out.
_SPLIT_SIZE = 0.2
# A column that pays more than this a year, on most rows, states a yearly rate and no payments.
_MAX_YIELD = 0.15


def events_in(table: pd.DataFrame) -> pd.DataFrame:
    """Splits and dividends by time, each once. They count even if their row is dropped later."""
    events = table.filter(["dividend", "split"])
    if events.empty:
        return events.iloc[:0].set_axis(table["time"].iloc[:0])
    events = events.where((events > 0) & np.isfinite(events))
    return events[events.notna().any(axis=1)].groupby(table["time"]).max()


def adjusted(table: pd.DataFrame, events: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """An event's size rests on its own bar and the one before, and on no later one."""
    if events.empty and "adj_close" not in table:
        return table.drop(columns=EVENTS, errors="ignore"), []
    table, lines = table.reset_index(drop=True), table.index
    by_bar = events.reindex(columns=["dividend", "split"]).groupby(table["time"].searchsorted(events.index))
    previous = table["Close"].shift()
    moves = [np.log(table[role] / previous) for role in ("Open", "Close") if role in table]

    def borne_out(steps: pd.Series) -> pd.Series:
        """Each step if the prices jump by it, and else 0: their source has allowed for it already."""
        return steps.where(np.any([(move - steps).abs() < steps.abs() / 3 for move in moves], axis=0), 0)

    # Each step is the log of what its event multiplies the earlier prices by.
    splits = borne_out(-np.log(by_bar["split"].prod().reindex(table.index)))
    paid = by_bar["dividend"].sum().reindex(table.index) / (previous * np.exp(splits))
    paid = paid.where(paid < 1).fillna(0)
    years = (table["time"].iloc[-1] - table["time"].iloc[0]).days / 365
    notes = []
    if (paid > 0).sum() > max(3, len(paid) / 2) and paid.sum() > _MAX_YIELD * years:
        paid, notes = 0 * paid, ["The column of dividends is not counted: it has one on most bars."]
    steps = splits + np.log1p(-paid)

    if "adj_close" in table:
        implied, rounding = _implied_steps(table)
        implied = implied.where(implied.abs() < _SPLIT_SIZE, borne_out(implied))
        # The columns are exact, so the adjusted close speaks only for what they leave out.
        is_unlisted = (implied != 0) & ((implied - steps).abs() > 2 * rounding)
        is_misdated = (steps == 0) & (
            (steps.shift(1, fill_value=0) != 0) | (steps.shift(-1, fill_value=0) != 0)
        )
        steps = steps.mask(is_unlisted & ~is_misdated, implied)

    table = table.drop(columns=EVENTS, errors="ignore").set_axis(lines)
    if not steps.any():
        return table, notes
    factors = np.exp(steps.shift(-1, fill_value=0).to_numpy()[::-1].cumsum()[::-1])
    return scaled(table, factors).assign(adjustment=factors), notes


def event_notes(table: pd.DataFrame, period: Period) -> list[str]:
    if "adjustment" not in table:
        return []
    steps = np.log(table["adjustment"]).diff().abs()[period.holds(table["time"])]
    counts = {
        "split": (steps >= _SPLIT_SIZE).sum(),
        "dividend": steps.between(1e-9, _SPLIT_SIZE, "neither").sum(),
    }
    listed = " and ".join(
        f"{count:,} {kind}{'s' * int(count > 1)}" for kind, count in counts.items() if count
    )
    return [f"Returns count {listed}: earlier prices are scaled, and the latest are as quoted."] * bool(
        listed
    )


def _implied_steps(table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The steps of Adj Close / Close, less those that rounding explains, and the size of that rounding."""
    pair = table[["adj_close", "Close"]]
    pair = pair.where(pair.notna().all(axis=1)).ffill()
    rounding = 1e-5 + (0.5 / 10.0 ** pair.apply(lambda prices: decimals(prices.to_numpy())) / pair).sum(
        axis=1
    )
    rounding += rounding.shift()
    steps = -np.log(pair["adj_close"] / pair["Close"]).diff()
    return steps.where(steps.abs() > rounding, 0), rounding
