"""The symbols that files and frames hold, wide or long: which are wanted, and what each is called."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles, plain, price_roles, split_label
from gansignal.markets.files import read_price_file, stem
from gansignal.markets.frames import read_frame
from gansignal.markets.instruments import exact_pair, find_pair, symbol_key, tidy_symbol
from gansignal.markets.prices import OHLC, Provenance
from gansignal.markets.rows import RawPrices
from gansignal.settings.data import DataSettings
from gansignal.tables.archives import is_table, unreadable
from gansignal.tables.numbers import is_mostly_numbers, to_numbers
from gansignal.tables.place import Place
from gansignal.wording import printable, some_of

Frames: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, pd.DataFrame | pd.Series]

MAX_MARKETS = 1_000
MOST_NAMED = 8  # in a message
_TICKER = re.compile(r"[\^.]?[A-Z\d]{1,8}(?:[-.=/_ ][A-Z\d]{0,6})*(?: [A-Z][a-z]+)?")


def in_files(settings: DataSettings, wanted: list[str]) -> Iterator[RawPrices]:
    """One for each symbol. If the files' names hold all that are `wanted`, no other file is read."""
    paths = list(dict.fromkeys(path for name in settings.files for path in _files_at(Path(name))))
    keys = set(map(symbol_key, wanted))
    if keys and keys <= {_key_within(stem(path)) for path in paths}:
        paths = [path for path in paths if _key_within(stem(path)) in keys]
    _refuse_too_many(len(paths))
    for path in paths:
        parts = by_symbol(read_price_file(path, settings), settings.symbols)
        for symbol, raw in parts.items():
            # The label of a lone column of closes may be anything, so the file's name usually says more.
            is_stated = "symbol" in raw.keys or any(raw.symbols)
            if len(parts) > 1:
                raw = raw.described(name=symbol, symbol=symbol or stem(path))
            elif find_pair(symbol) or (symbol and is_stated and not find_pair(stem(path))):
                raw = raw.described(symbol=symbol)
            yield raw


def in_frames(frames: Frames, settings: DataSettings) -> Iterator[RawPrices]:
    """One for each symbol."""
    named = frames if isinstance(frames, Mapping) else {"": frames}
    if not named:
        raise InputError("The dict of prices is empty. Give it a DataFrame for each symbol.")
    provenance = Provenance(source="frame", name="prices", origin="Prices passed from Python.")
    for key, frame in named.items():
        whole = read_frame(frame, Place(f"The price frame {key}".strip(), "position"), provenance)
        parts = by_symbol(dataclasses.replace(whole, attrs=frame.attrs), settings.symbols)
        for symbol, raw in parts.items():
            symbol = symbol if len(parts) > 1 else str(key) or symbol
            yield raw.described(name=symbol, symbol=symbol) if symbol else raw


def choose(available: list[RawPrices], wanted: list[str]) -> list[RawPrices]:
    """A symbol names the instrument of a lone series, and chooses among several."""
    if len(available) == len(wanted) == 1:
        (raw,), (symbol,) = available, wanted
        return [raw.described(symbol=symbol, name=raw.provenance.name if raw.provenance.path else symbol)]
    chosen = [raw for symbol in wanted for raw in _matching(available, symbol)] or available
    _refuse_too_many(len(chosen))
    return chosen if len(chosen) == 1 else _with_distinct_names(chosen)


def _matching(available: list[RawPrices], symbol: str) -> list[RawPrices]:
    for key_of in symbol_key, _key_within:
        if matches := [raw for raw in available if key_of(raw.provenance.symbol) == symbol_key(symbol)]:
            return matches
    present = some_of((raw.provenance.symbol for raw in available), MOST_NAMED)
    raise InputError(f"The prices have no symbol {symbol!r}. They have {present}: name some, or all.")


def _with_distinct_names(chosen: list[RawPrices]) -> list[RawPrices]:
    """Each gets the shortest of its names that no other has. A dict's keys are the caller's choice."""
    choices = []
    for number, provenance in enumerate((raw.provenance for raw in chosen), start=1):
        pair, path = find_pair(provenance.symbol), provenance.path
        symbol = pair.symbol if pair else provenance.symbol
        names = [symbol, stem(path), printable(Path(*path.parts[-2:]))] if path else [provenance.name]
        choices.append([*names, f"{symbol} {number}"])
    uses = Counter(name for names in choices for name in set(names))
    least_used = [min(names, key=uses.__getitem__) for names in choices]
    return [raw.described(name=name) for raw, name in zip(chosen, least_used, strict=True)]


def _files_at(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112  (Path's raises for a name that is too long)
        return [path]
    try:
        paths = sorted(filter(is_table, path.iterdir()))
    except OSError as error:
        raise unreadable(path, error) from None
    if not paths:
        raise InputError(f"The folder {printable(path)} holds no price files, such as CSV, xlsx or Parquet.")
    return paths


def _key_within(name: str) -> str:
    """Like `symbol_key`, but EURUSD_H1 counts as EURUSD."""
    pair = find_pair(name)
    return pair.symbol if pair else symbol_key(name)


def _refuse_too_many(count: int) -> None:
    if count > MAX_MARKETS:
        raise InputError(f"There are {count:,} symbols, and the limit is {MAX_MARKETS:,}. Name fewer.")


def by_symbol(raw: RawPrices, wanted: Collection[str]) -> dict[str, RawPrices]:
    """`wanted` can settle what a header leaves open. A table that names no symbol comes under ""."""
    asked = set(map(symbol_key, wanted))
    raw = raw.relabelled("" if at in raw.keys.values() else label for at, label in enumerate(raw.labels))
    labels, symbols = (raw.labels, raw.symbols) if any(raw.symbols) else _symbols_in_labels(raw, asked)
    closes = [at for at in price_roles(labels).get("Close", []) if symbols[at]]
    if len({symbols[at] for at in closes}) > 1:
        # yfinance leaves a column empty where a download failed.
        closes = [at for at in closes if raw.cells[at].notna().any()] or closes
        labelled = pd.Series(labels, index=symbols)
        return {
            symbol: raw.relabelled(labelled.where(labelled.index.isin([symbol, ""]), ""))
            for symbol in (symbols[at] for at in closes)
        }
    raw = raw.relabelled(labels)
    column = raw.keys["symbol"] if "symbol" in raw.keys else _column_holding(raw, asked)
    parts = {} if column is None else _by_rows(raw, column)
    return parts or {symbols[closes[0]] if closes else "": raw}


def _symbols_in_labels(raw: RawPrices, asked: set[str]) -> tuple[list[str], list[str]]:
    """Each column's label and symbol, from a header of one row."""
    labels, no_symbols = raw.labels, [""] * len(raw.labels)
    roles = price_roles(labels)
    has_range = {"High", "Low"} <= roles.keys()
    if "Close" not in roles:
        names, symbols = map(list, zip(*map(split_label, labels), strict=True))
        if "Close" in price_roles(names):
            return names, symbols
    elif has_range or len(plain(labels[roles["Close"][0]])) > 1:  # a lone C may be Citigroup
        return labels, no_symbols

    # What is left may be a column of closes under each symbol.
    numeric = [at for at, name in enumerate(labels) if name and is_mostly_numbers(raw.cells[at], raw.decimal)]
    closes = [at for at in numeric if plain(labels[at]) != "vote"]
    unknown = [at for at in closes if not find_roles([labels[at]])]
    is_asked = asked & {"ALL", *(symbol_key(labels[at]) for at in numeric)}
    is_wide = is_asked or ("symbol" not in raw.keys and _look_like_symbols(raw, numeric))
    if len(unknown) == 1 and not roles.keys() & set(OHLC):
        closes = unknown
    elif not (unknown and is_wide and not has_range):
        closes = []
    return (
        ["Close" if at in closes else name for at, name in enumerate(labels)],
        [name if at in closes else "" for at, name in enumerate(labels)],
    )


def _look_like_symbols(raw: RawPrices, columns: list[int]) -> bool:
    """Unknown names for a bar's four prices must not pass for four symbols."""
    sample = pd.DataFrame({at: to_numbers(raw.cells[at].iloc[:200], raw.decimal) for at in columns[:4]})
    are_one_bar = len(columns) > 3 and (sample.max(axis=1) / sample.min(axis=1)).median() < 1.05
    names = [raw.labels[at] for at in columns]
    return not are_one_bar and all(_TICKER.fullmatch(name) or exact_pair(name) for name in names)


def _column_holding(raw: RawPrices, asked: set[str]) -> int | None:
    """The column of symbols, whatever its name."""
    for at, label in enumerate(raw.labels):
        if asked and label and raw.cells[at].dtype.kind == "O":
            names = raw.cells[at].dropna().astype(str).unique()[:10_000]
            if asked & {symbol_key(str(name)) for name in names}:
                return at
    return None


def _by_rows(raw: RawPrices, column: int) -> dict[str, RawPrices]:
    """A row without a symbol goes with the row above. Notes below the table name no symbol of their own."""
    symbols = raw.cells[column].astype("category").map(tidy_symbol, na_action="ignore")
    if symbols.nunique() > 1:
        filled = raw.cells.drop(columns=column).notna()
        # NA is a real ticker, but on a row without prices it is R's word for a blank.
        is_blank = (symbols == "NA") & ~filled.drop(columns=raw.keys.values(), errors="ignore").any(axis=1)
        symbols = symbols.where(filled.any(axis=1) & ~is_blank).ffill().bfill()
    if symbols.nunique() <= 1:
        return dict.fromkeys(symbols.dropna().iloc[:1], raw)
    return {name: dataclasses.replace(raw, cells=rows) for name, rows in raw.cells.groupby(symbols)}
