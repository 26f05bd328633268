"""The symbols that files and frames hold: which of them are wanted, and what each is called."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.cleaning import Identity
from gansignal.markets.frames import read_frame
from gansignal.markets.splitting import PriceTable, by_symbol, symbol_key
from gansignal.markets.symbols import find_pair
from gansignal.settings.data import DataSettings
from gansignal.tables.place import Place, printable
from gansignal.tables.unpacking import TABLE_SUFFIXES, is_table, unreadable

Frames: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, pd.DataFrame | pd.Series]

MAX_MARKETS = 1_000


class Offer(NamedTuple):
    """One symbol's cells, before its rows are read."""

    table: PriceTable
    identity: Identity
    path: Path | None = None
    attrs: Mapping[str, Any] = {}


def in_files(settings: DataSettings, wanted: list[str]) -> Iterator[Offer]:
    from gansignal.markets.files import read_price_file  # the bundled rates need none of its libraries

    paths = list(dict.fromkeys(path for name in settings.files for path in _files_at(Path(name))))
    keys = set(map(symbol_key, wanted))
    if keys and keys <= {_key_within(_stem(path)) for path in paths}:
        paths = [path for path in paths if _key_within(_stem(path)) in keys]
    _refuse_too_many(len(paths))
    for path in paths:
        tables = by_symbol(read_price_file(path, settings), settings.symbols)
        for symbol, table in tables.items():
            name = symbol if len(tables) > 1 else printable(path.name)
            # The name of a lone column of closes may be anything.
            is_stated = "symbol" in table.keys or any(table.owners)
            if not (len(tables) > 1 or find_pair(symbol) or (is_stated and not find_pair(_stem(path)))):
                symbol = ""
            origin = f"Prices from the file {table.place.name}."
            yield Offer(table, Identity("file", name, origin, symbol or _stem(path)), path)


def in_frames(frames: Frames, settings: DataSettings) -> Iterator[Offer]:
    named = frames if isinstance(frames, Mapping) else {"": frames}
    if not named:
        raise InputError("The dict of prices is empty. Give it a DataFrame for each symbol.")
    for key, frame in named.items():
        place = Place(f"The price frame {key}".strip(), "position")
        tables = by_symbol(read_frame(frame, place), settings.symbols)
        for symbol, table in tables.items():
            symbol = symbol if len(tables) > 1 else str(key) or symbol
            identity = Identity("frame", symbol or "prices", "Prices passed from Python.", symbol)
            yield Offer(table, identity, attrs=frame.attrs)


def chosen(offers: list[Offer], wanted: list[str]) -> list[Offer]:
    """A symbol names the instrument of a lone offer, and chooses among several."""
    if len(offers) == len(wanted) == 1:
        identity = offers[0].identity
        name = wanted[0] if identity.source == "frame" else identity.name
        return [offers[0]._replace(identity=identity._replace(name=name, symbol=wanted[0]))]
    matches = [offer for symbol in wanted for offer in _matching(offers, symbol)] or offers
    _refuse_too_many(len(matches))
    return matches if len(matches) == 1 else _with_distinct_names(matches)


def some_of(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def _matching(offers: list[Offer], symbol: str) -> list[Offer]:
    for key_of in symbol_key, _key_within:
        if matches := [offer for offer in offers if key_of(offer.identity.symbol) == symbol_key(symbol)]:
            return matches
    present = some_of([offer.identity.symbol for offer in offers])
    raise InputError(f"The prices have no symbol {symbol!r}. They have {present}: name some, or all.")


def _with_distinct_names(offers: list[Offer]) -> list[Offer]:
    """Each gets the shortest of its names that no other has. A dict's keys are the caller's choice."""
    choices = []
    for number, (_, identity, path, _) in enumerate(offers, start=1):
        pair = "".join(find_pair(identity.symbol) or ()) or identity.symbol
        names = [pair, _stem(path), printable(Path(*path.parts[-2:]))] if path else [identity.name]
        choices.append([*names, f"{pair} {number}"])
    uses = Counter(name for names in choices for name in set(names))
    return [
        offer._replace(identity=offer.identity._replace(name=min(names, key=uses.__getitem__)))
        for offer, names in zip(offers, choices, strict=True)
    ]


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


def _stem(path: Path) -> str:
    while path.suffix.lower() in TABLE_SUFFIXES:
        path = path.with_suffix("")
    return printable(path.name)


def _key_within(name: str) -> str:
    return "".join(find_pair(name) or ()) or symbol_key(name)


def _refuse_too_many(count: int) -> None:
    if count > MAX_MARKETS:
        raise InputError(f"There are {count:,} symbols, and the limit is {MAX_MARKETS:,}. Name fewer.")
