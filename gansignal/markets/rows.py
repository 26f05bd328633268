"""Cells of known roles as rows of times and numbers: the form that files, frames and downloads share."""

from typing import NamedTuple

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.history import OHLC
from gansignal.tables.numbers import to_numbers
from gansignal.tables.place import Place, shown
from gansignal.tables.times import parse_times


class Rows(NamedTuple):
    table: pd.DataFrame
    """By line, as written: time, offset, Close, and any of Open, High, Low, volume and next_open."""
    place: Place
    symbol: str | None
    dropped: dict[str, int]


def to_rows(cells: pd.DataFrame, place: Place, decimal: str = ".", date_format: str | None = None) -> Rows:
    """`cells` has a column for each role, and its lines as its index."""
    roles = [role for role in OHLC if role in cells]
    table = pd.DataFrame({role: to_numbers(cells[role], decimal, role, place) for role in roles})
    priceless = table.isna().all(axis=1)
    if priceless.all():
        raise InputError(f"{place.name} holds no prices. Export or download them again.")
    if priceless.any():
        _refuse_unsplit_rows(cells.loc[priceless, "date"], place)
        table, cells = table[~priceless], cells[~priceless]

    symbol = _only_symbol(cells["symbol"], place) if "symbol" in cells else None
    table[["time", "offset"]] = parse_times(cells["date"], cells.get("time"), date_format, place)
    if "volume" in cells:
        table["volume"] = _volumes(cells["volume"])
    if "next_open" in cells:
        table["next_open"] = to_numbers(cells["next_open"], decimal, "next_open", place)
    return Rows(table, place, symbol, {"rows without prices dropped": int(priceless.sum())})


def _refuse_unsplit_rows(dates: pd.Series, place: Place) -> None:
    """A row with another separator lands whole in one cell, and only seems to have no prices."""
    unsplit = dates.astype(str).str.match(r"\d.*(?:[;|\t]|\d,)\s*\d")
    if unsplit.any():
        line = int(unsplit.idxmax())
        raise place.fault(line, f"{shown(dates[line])} has another separator than the other rows. Change it.")


def _only_symbol(cells: pd.Series, place: Place) -> str | None:
    symbols = cells.dropna().drop_duplicates().astype(str).str.strip().str.upper().drop_duplicates()
    if len(symbols) > 1:
        raise place.fault(
            symbols.index[1],
            f"there are several symbols: {shown(symbols.iloc[1])} follows {shown(symbols.iloc[0])}. "
            "Keep the rows of one symbol.",
        )
    return symbols.iloc[0] if len(symbols) else None


def _volumes(cells: pd.Series) -> pd.Series:
    """Repairs ask only whether anything was traded, so text such as 65.59K counts as 1."""
    if cells.dtype.kind in "fiu":
        return cells.astype("float64")
    text = cells.astype(str)
    return text.str.contains("[1-9]").astype("float64").where(text.str.contains(r"\d"))
