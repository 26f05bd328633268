"""The rows that cannot be prices, and the audit in which every check and repair is recorded."""

import datetime
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.calendar import DAY, MICROSECOND
from gansignal.markets.prices import OHLC
from gansignal.tables.place import Place

# Sources miss a bar's range by a few pips. At this many times its high or low, a decimal mark has slipped.
FAR_OUTSIDE = 5


class PeriodBounds(NamedTuple):
    """The first and last day that a run trades. None sets no limit."""

    start: datetime.date | None
    end: datetime.date | None

    def is_before(self, times: pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(times < pd.Timestamp(self.start or pd.NaT))

    def is_after(self, times: pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(times >= pd.Timestamp(self.end or pd.NaT) + DAY)

    def holds(self, times: pd.Series | pd.Index) -> np.ndarray:
        return ~self.is_before(times) & ~self.is_after(times)


class Audit:
    """Collects what the checks and repairs of one symbol's prices have to tell the user."""

    def __init__(self, period: PeriodBounds, place: Place) -> None:
        self.period, self.place = period, place
        self.repairs: dict[str, int] = {}
        self.notes: list[str] = []
        self.history_note = ""

    def count(self, repair: str, rows: int) -> None:
        if rows:
            self.repairs[repair] = self.repairs.get(repair, 0) + int(rows)

    def stop_at(
        self,
        table: pd.DataFrame,
        faults: pd.Series,
        explain: Callable[[int], str],
        since: pd.Series | None = None,
    ) -> pd.DataFrame:
        """Stops the run at a fault within the period. One outside it only cuts the table off there.

        `faults` are times by line. A fault between two bars, such as a jump, began at its time in `since`.
        """
        if faults.empty:
            return table
        since = faults if since is None else since
        before, after = self.period.is_before(since), self.period.is_after(faults)
        for line in faults.index[~before & ~after]:
            raise self.place.fault(line, explain(line))
        if after.any():
            table = table[table["time"] < faults[after].min()]
        if before.any():
            line = since[before].idxmax()
            table, problem = table[table["time"] > since[line]], explain(line).split(". ")[0]
            where = f"{self.place.unit} {line}"
            self.history_note = f"History begins after {since[line]:%Y-%m-%d}. At {where}, {problem}."
        if table.empty:
            raise self.place.fault(faults.index[0], explain(faults.index[0]))
        return table


def check_rows(table: pd.DataFrame, flaws: pd.Series, audit: Audit, *, drop_impossible: bool) -> pd.DataFrame:
    """Each row by itself. `flaws` say, by line, which cells could not be read."""
    if table["Close"].hasnans:  # rows that were kept for an event or an ask alone
        table = table[table.filter(OHLC).gt(0).any(axis=1) | table["Close"].notna()]
    wrong = impossible_rows(table)
    if drop_impossible and not wrong.all():
        audit.count("impossible bars dropped", wrong.sum())
        table, wrong = table[~wrong], wrong[~wrong]
    wrong.loc[flaws.index.intersection(wrong.index)] = True
    times = table["time"]
    if times.hasnans:  # a row without a date is placed just before the later of its neighbours
        times = times.fillna(pd.concat([times.ffill(), times.bfill()], axis=1).max(axis=1) - MICROSECOND)

    def explain(line: int) -> str:
        return flaws[[line]].iloc[0] if line in flaws.index else _why_impossible(table.loc[line])

    return audit.stop_at(table, times[wrong], explain)


def impossible_rows(table: pd.DataFrame) -> pd.Series:
    sound = table["Close"] > 0
    if "Open" in table:
        has_range = (table["Open"] > 0) & (table["Low"] > 0) & (table["High"] >= table["Low"])
        has_range &= ~outside_range(table, FAR_OUTSIDE)
        sound &= has_range if has_range.all() else has_range | lacks_open(table)
    return ~sound


def lacks_open(table: pd.DataFrame) -> pd.Series:
    """Old rows and halted days have a close alone, or all but the open, and 0 or nothing for the rest."""
    is_missing = table[["Open", "High", "Low"]].fillna(0) == 0
    has_range = (table["Low"] > 0) & (table["High"] >= table["Low"])
    return is_missing["Open"] & (has_range | (is_missing["High"] & is_missing["Low"]))


def outside_range(table: pd.DataFrame, factor: float = 1) -> pd.Series:
    """The bars whose open or close is more than `factor` times the high, or as far below the low."""
    ends = table["Open"], table["Close"]
    return (np.maximum(*ends) > table["High"] * factor) | (np.minimum(*ends) < table["Low"] / factor)


def refuse_misread_columns(table: pd.DataFrame, place: Place) -> None:
    """A repair that has to touch most of the bars means that their columns were misread."""
    outside = outside_range(table)
    if outside.sum() > max(3, len(table) / 2):
        raise place.fault(
            int(outside.idxmax()),
            f"in {outside.sum():,} of {len(table):,} bars the open or close lies outside the range, "
            "so the columns must be in another order, or only some are adjusted. Name them, as in "
            "--columns date,low,high,open,close (skip leaves one out).",
        )


def _why_impossible(row: pd.Series) -> str:
    cure = "Correct or delete the row"
    for role in row.index.intersection(OHLC):
        if pd.isna(row[role]):
            return f"{role} is empty or not a number, though the row has other prices. {cure}."
        if row[role] <= 0:
            return f"{role} is {row[role]:.10g}, and a price must be above zero. {cure}, or --start after it."
    opening, high, low, close = (f"{role} {row[role]:.10g}" for role in OHLC)
    if row["High"] < row["Low"]:
        return f"{high} is below {low}. {cure}, or give --columns if they are in another order."
    return f"{opening} or {close} lies far outside {low} to {high}. {cure}, or give --columns."
