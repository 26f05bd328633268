"""Prices in a DataFrame or a Series: a Python user's, or those of a Parquet or Feather file."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles, key_columns
from gansignal.markets.prices import OHLC, Prices, Provenance
from gansignal.markets.rows import RawPrices, Rows
from gansignal.tables.place import Place

# The keys of DataFrame.attrs under which load_prices marks its bars as repaired, and keeps the rest.
REPAIRED, LOADED = "gansignal_repaired", "gansignal_loaded"


class Loaded(dict[str, Any]):
    """Carries `prices` in attrs, which pandas copies at every step, compares, and writes as JSON."""

    prices: Prices

    def __deepcopy__(self, _: object) -> Self:
        return self


def read_frame(frame: pd.DataFrame | pd.Series, place: Place, provenance: Provenance) -> RawPrices:
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"Prices must be a pandas DataFrame or Series, or a dict of them, not {type(frame).__name__}. "
            "load_prices(path) reads a file."
        )
    if isinstance(frame, pd.Series):
        is_symbol = isinstance(frame.name, str) and not find_roles([frame.name])
        frame = frame.to_frame(frame.name if is_symbol else "Close")
    labels, symbols = _labels_and_symbols(frame.columns)
    columns = [column.array for _, column in frame.items()]

    def refusal(problem: str) -> Exception:
        return InputError(f"{place.name} has the columns {labels[:12]}: {problem}. Rename or drop columns.")

    keys = key_columns(labels)
    if "time" in keys and ("date" not in keys or columns[keys["time"]].dtype.kind == "M"):
        keys["date"] = keys.pop("time")
    # Dates come from a DatetimeIndex, else from a column, else from an index of text or date objects.
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        level = level.to_timestamp() if isinstance(level, pd.PeriodIndex) else level
        named = key_columns([str(level.name)])
        if level.dtype.kind == "M":
            keys = {role: at for role, at in keys.items() if role == "symbol"} | {"date": len(columns)}
        elif "symbol" in named or frame.index.nlevels > 1:
            keys.setdefault("date" if "date" in named else "symbol", len(columns))
        elif level.dtype.kind not in "iuf" or named:
            keys.setdefault("date", len(columns))
        columns.append(level.array)
    dated = [at for at, column in enumerate(columns) if column.dtype.kind == "M"]
    if "date" not in keys and not dated:
        raise InputError(f"{place.name} has no dates. Give it a DatetimeIndex, or a column named Date.")
    keys = {"date": dated[0]} | keys if dated else keys
    unnamed = [""] * frame.index.nlevels
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return RawPrices(cells, labels + unnamed, symbols + unnamed, keys, place, refusal, provenance)


def _labels_and_symbols(columns: pd.Index) -> tuple[list[str], list[str]]:
    """yfinance gives each column both, in either order."""
    levels = [list(map(str, columns.get_level_values(level))) for level in range(columns.nlevels)]
    labels = max(levels, key=lambda level: len(find_roles(level).keys() & {*OHLC, "volume"}))
    return labels, next((level for level in levels if level is not labels), [""] * len(labels))


def restore_loaded(rows: Rows, attrs: Mapping[str, Any]) -> tuple[Rows, bool]:
    """The rows with what load_prices knew of those that are unchanged since, and whether all of them are."""
    if not isinstance(attrs.get(LOADED), Loaded):
        return rows, False
    loaded, table, provenance = attrs[LOADED].prices, rows.table, rows.provenance
    is_same = loaded.bars["Close"].reindex(table["time"]).to_numpy() == table["Close"].to_numpy()
    if not is_same.any():
        return rows, False
    extras = loaded.extras.drop(columns=table.columns, errors="ignore")
    table = table.join(extras.reindex(table["time"].where(is_same)).set_axis(table.index))
    provenance = dataclasses.replace(
        provenance,
        name=provenance.name if provenance.symbol else loaded.symbol,
        symbol=provenance.symbol or loaded.symbol,
        digits=loaded.digits or provenance.digits,
        metatrader=loaded.metatrader,
        timezone=loaded.timezone,
    )
    return rows._replace(table=table, provenance=provenance), is_same.all()
