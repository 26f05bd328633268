"""Prices that a Python user passes as a DataFrame, or as a Series of closes."""

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles, shortfall
from gansignal.markets.history import OHLC
from gansignal.markets.rows import Rows, to_rows
from gansignal.tables.place import Place

PLACE = Place("The price frame", "position")


def read_frame(frame: pd.DataFrame | pd.Series, date_format: str | None) -> Rows:
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"Prices must be a pandas DataFrame or Series, not {type(frame).__name__}. "
            "load_prices(path) reads a file."
        )
    symbol = None
    if isinstance(frame, pd.Series):
        frame, symbol = frame.to_frame("Close"), frame.name if isinstance(frame.name, str) else None
    elif isinstance(frame.columns, pd.MultiIndex):
        frame, symbol = _one_ticker(frame)
    labels = [str(label) for label in frame.columns]
    roles = find_roles(labels)
    if len(labels) == 1 and not roles:
        roles, symbol = {"Close": [0]}, labels[0]
    if problem := shortfall(roles, labels):
        raise InputError(f"{PLACE.name} has the columns {labels[:12]}: {problem}. Rename or drop columns.")

    cells = pd.DataFrame({role: frame.iloc[:, found[0]].array for role, found in roles.items()})
    rows = to_rows(_with_dates(cells, frame.index), PLACE, date_format=date_format)
    return rows._replace(symbol=rows.symbol or (symbol if symbol and not find_roles([symbol]) else None))


def _with_dates(cells: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Dates come from a DatetimeIndex, else from a column, else from an index of text or date objects."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        return cells.drop(columns="time", errors="ignore").assign(date=index)
    if "time" in cells and ("date" not in cells or cells["time"].dtype.kind == "M"):
        return cells.assign(date=cells["time"]).drop(columns="time")
    if "date" in cells:
        return cells
    if index.dtype.kind in "iuf" or isinstance(index, pd.MultiIndex):
        raise InputError(f"{PLACE.name} has no dates. Give it a DatetimeIndex, or a column named Date.")
    return cells.assign(date=index)


def _one_ticker(frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """yfinance names each column by its price and its ticker, in either order."""
    levels = [frame.columns.get_level_values(level).astype(str) for level in range(frame.columns.nlevels)]
    prices = max(levels, key=lambda level: len(find_roles(list(level)).keys() & {*OHLC, "volume"}))
    symbols = sorted({symbol for level in levels if level is not prices for symbol in level if symbol})
    if len(symbols) > 1:
        raise InputError(
            f"{PLACE.name} has several symbols ({', '.join(symbols[:5])}). "
            f"Pass one, as in frame.xs({symbols[0]!r}, axis=1, level='Ticker')."
        )
    return frame.set_axis(prices, axis=1), symbols[0] if symbols else None
