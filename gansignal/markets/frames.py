"""Prices in a DataFrame, or a Series of closes: a Python user's, or a Parquet or Feather file's."""

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles
from gansignal.markets.history import OHLC
from gansignal.markets.splitting import PriceTable
from gansignal.tables.place import Place


def read_frame(frame: pd.DataFrame | pd.Series, place: Place) -> PriceTable:
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"Prices must be a pandas DataFrame or Series, or a dict of them, not {type(frame).__name__}. "
            "load_prices(path) reads a file."
        )
    if isinstance(frame, pd.Series):
        is_symbol = isinstance(frame.name, str) and not find_roles([frame.name])
        frame = frame.to_frame(frame.name if is_symbol else "Close")
    labels, owners = _names(frame.columns)
    columns = [column.array for _, column in frame.items()]

    def refusal(problem: str) -> Exception:
        return InputError(f"{place.name} has the columns {labels[:12]}: {problem}. Rename or drop columns.")

    keys = {role: at[0] for role, at in find_roles(labels).items() if role in ("date", "time", "symbol")}
    if "time" in keys and ("date" not in keys or columns[keys["time"]].dtype.kind == "M"):
        keys["date"] = keys.pop("time")
    # Dates come from a DatetimeIndex, else from a column, else from an index of text or date objects.
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        level = level.to_timestamp() if isinstance(level, pd.PeriodIndex) else level
        if level.dtype.kind == "M":
            keys = {role: at for role, at in keys.items() if role == "symbol"} | {"date": len(columns)}
        elif "symbol" in find_roles([str(level.name)]) or frame.index.nlevels > 1:
            keys.setdefault("date" if "date" in find_roles([str(level.name)]) else "symbol", len(columns))
        elif level.dtype.kind not in "iuf" or find_roles([str(level.name)]).keys() & {"date", "time"}:
            keys.setdefault("date", len(columns))
        columns.append(level.array)
    dated = [at for at, column in enumerate(columns) if column.dtype.kind == "M"]
    if "date" not in keys and not dated:
        raise InputError(f"{place.name} has no dates. Give it a DatetimeIndex, or a column named Date.")
    keys = {"date": dated[0]} | keys if dated else keys
    unnamed = [""] * frame.index.nlevels
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return PriceTable(cells, labels + unnamed, owners + unnamed, keys, place, refusal)


def _names(columns: pd.Index) -> tuple[list[str], list[str]]:
    """Each column's label and symbol. yfinance gives both, in either order."""
    levels = [list(map(str, columns.get_level_values(level))) for level in range(columns.nlevels)]
    labels = max(levels, key=lambda level: len(find_roles(level).keys() & {*OHLC, "volume"}))
    return labels, next((level for level in levels if level is not labels), [""] * len(labels))
