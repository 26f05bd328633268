"""A table of prices, wide or long, as one table for each symbol."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterable
from typing import Self

import pandas as pd

from gansignal.markets.columns import beside_a_symbol, find_roles, plain, price_roles
from gansignal.markets.history import OHLC
from gansignal.markets.symbols import exact_pair
from gansignal.tables.clocks import cell_text
from gansignal.tables.numbers import is_mostly_numbers, to_numbers
from gansignal.tables.place import Place

_TICKER = re.compile(r"[\^.]?[A-Z\d]{1,8}(?:[-.=/_ ][A-Z\d]{0,6})*(?: [A-Z][a-z]+)?")


@dataclasses.dataclass(frozen=True, eq=False)
class PriceTable:
    """The form that files, frames and downloads share."""

    cells: pd.DataFrame
    """By line and column position, as written."""
    labels: list[str]
    """For each column; empty if it is to be left out."""
    owners: list[str]
    """For each column, the symbol that it belongs to, if the header says."""
    keys: dict[str, int]
    """The columns of the date, and of any time and symbol."""
    place: Place
    refusal: Callable[[str], Exception]
    """The error for a problem with the columns."""
    decimal: str = "."
    dropped: dict[str, int] = dataclasses.field(default_factory=dict)
    dotted_dates: bool = False
    """As in 2023.01.31, which is MetaTrader's spelling."""
    digits: int = 0
    """The decimals that every price is written with, zeros included."""
    timezone: str | None = None

    def relabelled(self, labels: Iterable[str]) -> Self:
        return dataclasses.replace(self, labels=list(labels))


def symbol_key(symbol: str) -> str:
    """The same for every spelling of one symbol."""
    return "".join(exact_pair(symbol) or ()) or _tidy(symbol)


def _tidy(symbol: object) -> str:
    return cell_text(symbol).upper().rstrip(".")


def by_symbol(table: PriceTable, wanted: Collection[str]) -> dict[str, PriceTable]:
    """`wanted` can settle what a header leaves open. A table that names no symbol comes under ""."""
    asked = set(map(symbol_key, wanted))
    table = table.relabelled(
        "" if at in table.keys.values() else name for at, name in enumerate(table.labels)
    )
    labels, owners = (table.labels, table.owners) if any(table.owners) else _read_owners(table, asked)
    closes = [at for at in price_roles(labels).get("Close", []) if owners[at]]
    symbols = list(dict.fromkeys(owners[at] for at in closes))
    if len(symbols) > 1:
        # yfinance leaves a column empty where a download failed.
        symbols = [owners[at] for at in closes if table.cells[at].notna().any()] or symbols
        return {
            symbol: table.relabelled(
                label if owner in (symbol, "") else "" for label, owner in zip(labels, owners, strict=True)
            )
            for symbol in symbols
        }
    table = table.relabelled(labels)
    column = table.keys.get("symbol", _column_holding(table, asked))
    parts = {} if column is None else _by_rows(table, column)
    return parts or {"".join(symbols): table}


def _read_owners(table: PriceTable, asked: set[str]) -> tuple[list[str], list[str]]:
    """Each column's label and symbol, from a header of one row."""
    labels, nobody = table.labels, [""] * len(table.labels)
    roles = price_roles(labels)
    has_range = {"High", "Low"} <= roles.keys()
    if "Close" not in roles:
        names, owners = map(list, zip(*map(beside_a_symbol, labels), strict=True))
        if "Close" in price_roles(names):
            return names, owners
    elif has_range or len(plain(labels[roles["Close"][0]])) > 1:  # a lone C may be Citigroup
        return labels, nobody

    numeric = [
        at for at, name in enumerate(labels) if name and is_mostly_numbers(table.cells[at], table.decimal)
    ]
    unknown = [at for at in numeric if not find_roles([labels[at]]) and plain(labels[at]) != "vote"]
    is_asked = asked & {"ALL", *(symbol_key(labels[at]) for at in numeric)}
    is_wide = is_asked or ("symbol" not in table.keys and _look_like_symbols(table, numeric))
    if len(unknown) == 1 and not roles.keys() & set(OHLC):
        closes = unknown
    elif unknown and is_wide and not has_range:
        closes = [at for at in numeric if plain(labels[at]) != "vote"]
    else:
        return labels, nobody
    return (
        ["Close" if at in closes else name for at, name in enumerate(labels)],
        [name if at in closes else "" for at, name in enumerate(labels)],
    )


def _look_like_symbols(table: PriceTable, columns: list[int]) -> bool:
    """Unknown names for a bar's four prices must not pass for four symbols."""
    sample = pd.DataFrame({at: to_numbers(table.cells[at].iloc[:200], table.decimal) for at in columns[:4]})
    are_one_bar = len(columns) > 3 and (sample.max(axis=1) / sample.min(axis=1)).median() < 1.05
    names = [table.labels[at] for at in columns]
    return not are_one_bar and all(_TICKER.fullmatch(name) or exact_pair(name) for name in names)


def _column_holding(table: PriceTable, asked: set[str]) -> int | None:
    """The column of symbols, whatever its name."""
    for at, label in enumerate(table.labels):
        if asked and label and table.cells[at].dtype.kind == "O":
            names = table.cells[at].dropna().astype(str).unique()[:10_000]
            if asked & {symbol_key(str(name)) for name in names}:
                return at
    return None


def _by_rows(table: PriceTable, column: int) -> dict[str, PriceTable]:
    """A row without a symbol goes with the row above. Notes below the table name no symbol of their own."""
    symbols = table.cells[column].astype("category").map(_tidy, na_action="ignore")
    if symbols.nunique() > 1:
        symbols = symbols.where(table.cells.drop(columns=column).notna().any(axis=1)).ffill().bfill()
    if symbols.nunique() <= 1:
        return dict.fromkeys(symbols.dropna().iloc[:1], table)
    return {name: dataclasses.replace(table, cells=rows) for name, rows in table.cells.groupby(symbols)}
