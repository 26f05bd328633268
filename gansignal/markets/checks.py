"""Refuse rows that cannot be prices, and put the rest in time order."""

import pandas as pd

from gansignal.markets.history import OHLC
from gansignal.tables.place import Place

# Sources miss a bar's range by a few pips. This many times over, a decimal mark has slipped.
SLIP = 5


def impossible_rows(table: pd.DataFrame) -> pd.Series:
    wrong = ~(table["Close"] > 0)
    if "Open" in table:
        ends = table["Open"], table["Close"]
        wrong |= ~((table["Open"] > 0) & (table["Low"] > 0) & (table["High"] >= table["Low"]))
        for price in ends:
            wrong |= (price > table["High"] * SLIP) | (price < table["Low"] / SLIP)
    return wrong


def refuse_impossible_rows(table: pd.DataFrame, place: Place) -> None:
    wrong = impossible_rows(table)
    if wrong.any():
        line = int(wrong.idxmax())
        raise place.fault(line, _what_is_wrong(table.loc[line]))


def _what_is_wrong(row: pd.Series) -> str:
    cure = "Correct or delete the row"
    for role in row.index.intersection(OHLC):
        if pd.isna(row[role]):
            return f"{role} is empty or not a number, though the row has other prices. {cure}."
        if row[role] <= 0:
            return f"{role} is {row[role]:.10g}, and a price must be above zero. {cure}."
    opening, high, low, close = (f"{role} {row[role]:.10g}" for role in OHLC)
    if row["High"] < row["Low"]:
        return f"{high} is below {low}. {cure}, or give --columns if they are in another order."
    return f"{opening} or {close} lies far outside {low} to {high}. {cure}."


def in_time_order(table: pd.DataFrame, place: Place) -> tuple[pd.DataFrame, dict[str, int]]:
    """One row for each time, and the counts of those dropped."""
    if (table["time"].diff().iloc[1:] > pd.Timedelta(0)).all():
        return table, {}
    table = table.sort_values(["time", "offset"], ascending=[True, False], kind="stable")
    prices = [role for role in OHLC if role in table]
    distinct = table.drop_duplicates(["time", "offset", *prices])
    clashes = distinct.duplicated(["time", "offset"])
    if clashes.any():
        at = int(clashes.argmax())
        first, second = distinct.iloc[at - 1], distinct.iloc[at]
        role = next(role for role in reversed(prices) if first[role] != second[role])
        raise place.fault(
            distinct.index[at],
            f"{second['time']} has {role} {second[role]:.10g} here, but {first[role]:.10g} at {place.unit} "
            f"{distinct.index[at - 1]}. Delete one of the two, or keep the rows of one symbol.",
        )
    # When summer time ends, an hour of clock time comes round again under another offset.
    once = distinct.drop_duplicates("time")
    return once, {
        "duplicate rows dropped": len(table) - len(distinct),
        "bars of a repeated clock hour dropped": len(distinct) - len(once),
    }
