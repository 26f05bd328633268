"""Keeps a sweep's results in SQLite, whose transactions survive a kill or a full disk.

A result's key is a digest of all that went into it, so it is good for any sweep that asks for the same.
The store also records the sweep's identity, so that no other sweep replaces the report in its folder.
"""

import contextlib
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from gansignal.compiler import source_digest
from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.settings import SignalSettings, TradingSettings
from gansignal.settings.group import declared_fields
from gansignal.study.safe_files import locked
from gansignal.study.sweep.grid import Grid
from gansignal.trading.users_strategy import fingerprint

Identity = dict[str, Any]
"""What makes two sweeps the same: plain JSON, under names that a message can give."""

FILE_NAME = "sweep.sqlite"
_LOCK_NAME = ".sweep.lock"
_WAIT_SECONDS = 2  # for a program that is reading it
_VERSION = "the version of the engine"
_MAY_GROW = ("the seeds", "the prices", "the period")
_ARRAY_CODE = 1  # among MessagePack's extensions
_AMONG_KEYS = "WHERE key IN (SELECT value FROM json_each(?))"
_FRESH_TABLES = """
    BEGIN;
    DROP TABLE IF EXISTS sweep;
    DROP TABLE IF EXISTS blocks;
    CREATE TABLE sweep (id INTEGER PRIMARY KEY, identity TEXT NOT NULL);
    CREATE TABLE blocks (key TEXT PRIMARY KEY, author TEXT, checksum INTEGER, result BLOB);
    CREATE INDEX by_author ON blocks (author) WHERE author IS NOT NULL;
    COMMIT;
"""
_DAMAGED = "It is damaged, and is left as it was. Choose another --out, or delete that folder."
_IN_USE = "Another program has it open. Close that, and the same command carries on."
_FORBIDDEN = "Make that folder and its files writable, or choose another --out."
_FULL = "What was saved is kept: free some space, and the same command carries on. Or choose another --out."
_CURES = {
    sqlite3.SQLITE_BUSY: _IN_USE,
    sqlite3.SQLITE_LOCKED: _IN_USE,
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
}


class Store:
    """A result's `author` names the user's code that it rests on, which may have changed since."""

    def __init__(self, database: sqlite3.Connection, name: str, identity: Identity) -> None:
        self._database, self._name, self._identity = database, name, identity
        self.unconfirmed: dict[str, set[str]] = {}  # the keys that an earlier process saved, by author
        with _explained(name):
            for key, author in database.execute("SELECT key, author FROM blocks WHERE author IS NOT NULL"):
                self.unconfirmed.setdefault(author, set()).add(key)

    def present(self, keys: Collection[str]) -> set[str]:
        with _explained(self._name):
            rows = self._database.execute(f"SELECT key FROM blocks {_AMONG_KEYS}", [json.dumps(list(keys))])
            return {key for (key,) in rows}

    def save(self, results: Mapping[str, bytes], author: str | None) -> None:
        rows = [(key, author, zlib.crc32(result), result) for key, result in results.items()]
        with _explained(self._name), self._database:
            self._database.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", rows)

    def load(self, keys: list[str]) -> list[bytes]:
        with _explained(self._name):
            query = f"SELECT key, checksum, result FROM blocks {_AMONG_KEYS}"
            intact = {
                key: result
                for key, checksum, result in self._database.execute(query, [json.dumps(keys)])
                if isinstance(result, bytes) and checksum == zlib.crc32(result)
            }
            if intact.keys() != set(keys):
                raise sqlite3.DatabaseError("a saved result fails its checksum")
        return [intact[key] for key in keys]

    def forget(self, keys: set[str]) -> None:
        with _explained(self._name), self._database:
            self._database.executemany("DELETE FROM blocks WHERE key = ?", zip(keys))

    def finish(self) -> None:
        """Once the report is written. Results of a user's code serve only to carry on an unfinished sweep."""
        with _explained(self._name), self._database:
            _record(self._database, self._identity)
            self._database.execute("DELETE FROM blocks WHERE author IS NOT NULL")


@contextlib.contextmanager
def open_store(folder: Path | None, identity: Identity) -> Iterator[Store]:
    """The store of the sweep that `identity` describes; a temporary one without a folder."""
    with contextlib.ExitStack() as stack:
        path = folder and folder / FILE_NAME
        name = str(path or "a temporary file")
        with _explained(name):
            if folder:
                stack.enter_context(_made_if_missing(folder))
                refusal = f"Another sweep is running in {folder}. Let it finish, or choose another --out."
                stack.enter_context(locked(folder / _LOCK_NAME, refusal))
            database = stack.enter_context(
                contextlib.closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS))
            )
            if path and not _is_blank(database, path):
                (saved,) = database.execute("SELECT identity FROM sweep").fetchone() or ["{}"]
                _require_continuation(json.loads(saved), identity, path.parent)
            else:
                if path:  # an attempt that saves nothing does not stand in the way of a corrected one
                    stack.callback(_remove_if_blank, database, path)
                database.executescript(_FRESH_TABLES)
                with database:
                    _record(database, identity)
        yield Store(database, name, identity)


def market_digest(market: Market) -> str:
    """Of all that a signal can see, and the instrument's name."""
    prices = market.prices
    extras = pd.util.hash_pandas_object(prices.extras).to_numpy()
    return digest(prices.checksum, extras, list(map(str, prices.extras)), prices.symbol, market.first)


def identity_of(markets: Sequence[Market], grid: Grid, strategy: type | None) -> Identity:
    names = [*declared_fields(SignalSettings), *declared_fields(TradingSettings), "account"]
    left_out = grid.unread | {"seed", *grid.axes}
    identity = {
        name: value for name, value in grid.base.in_force().items() if name in names and name not in left_out
    } | {
        "the varied settings": list(grid.axes.items()),
        "the sample": digest(grid.points),
        "the seeds": grid.seeds,
        "the prices": [market_digest(market) for market in markets],
        "the period": [[str(market.times[0]), str(market.times[-1])] for market in markets],
        "the strategy": strategy and fingerprint(strategy),
        _VERSION: source_digest(),
    }
    return json.loads(json.dumps(identity, default=str))


def _require_continuation(saved: Identity, wanted: Identity, folder: Path) -> None:
    """The same sweep may carry on, with more seeds or markets too. Any other would replace its report."""
    if saved.get(_VERSION) != wanted[_VERSION]:
        raise InputError(
            f"{folder} holds a sweep by another version of gansignal, whose results cannot be mixed with "
            "this one's. It is left as it was: finish it with that version, or start again in another --out."
        )

    def agrees(name: str) -> bool:
        if name in _MAY_GROW:
            return set(map(str, saved[name])) <= set(map(str, wanted[name]))
        return saved.get(name) == wanted.get(name)

    if differing := [name for name in wanted | saved if not agrees(name)]:
        raise InputError(
            f"{folder} holds a sweep that differs from this one in {', '.join(differing)}. "
            "It is left as it was: choose another --out."
        )


def pack(result: Any) -> bytes:
    """Lists and dicts of plain values and arrays. Unpacking them runs no code, as a pickle's would."""
    return msgspec.msgpack.encode(result, enc_hook=_pack_array)


def unpack(packed: bytes) -> Any:
    """Its arrays are read-only."""
    return msgspec.msgpack.decode(packed, ext_hook=_unpack_array)


def digest(*inputs: Any) -> str:
    return hashlib.sha256(pack(inputs)).hexdigest()[:24]


def _pack_array(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return msgspec.msgpack.Ext(
        _ARRAY_CODE, msgspec.msgpack.encode((value.dtype.str, value.shape, value.tobytes()))
    )


def _unpack_array(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, values = msgspec.msgpack.decode(data)
    return np.frombuffer(values, dtype).reshape(shape)


def _record(database: sqlite3.Connection, identity: Identity) -> None:
    database.execute("INSERT OR REPLACE INTO sweep VALUES (1, ?)", (json.dumps(identity),))


@contextlib.contextmanager
def _made_if_missing(folder: Path) -> Iterator[None]:
    """The folders that are made here, and only those, are removed again if they stay empty."""
    made = [path for path in [folder, *folder.parents] if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Choose another --out.") from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for path in made:
                path.rmdir()


def _is_blank(database: sqlite3.Connection, path: Path) -> bool:
    """Whether no sweep has left a result or a report here."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if "blocks" not in tables:
        return tables <= {"sweep"}
    return not (
        database.execute("SELECT 1 FROM blocks").fetchone() or path.with_name("summary.json").exists()
    )


def _remove_if_blank(database: sqlite3.Connection, path: Path) -> None:
    with contextlib.suppress(sqlite3.Error, OSError):
        if _is_blank(database, path):
            database.close()
            path.unlink()


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        raise InputError(f"Cannot use {name}: {error}. {_CURES.get(primary_code, _DAMAGED)}") from error
