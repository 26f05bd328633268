"""Keeps finished blocks in SQLite, whose transactions survive a kill or a full disk."""

import contextlib
import io
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gansignal.errors import InputError
from gansignal.study.sweeping.work import Arrays

FILE_NAME = "sweep.sqlite"
FORMAT = 1


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def keys(self) -> set[str]:
        return {key for (key,) in self._database.execute("SELECT key FROM blocks")}

    def save(self, key: str, arrays: dict[str, Any]) -> None:
        packed = io.BytesIO()
        np.savez(packed, **arrays)
        self._database.execute("INSERT OR IGNORE INTO blocks VALUES (?, ?)", (key, packed.getvalue()))

    def load(self, key: str) -> Arrays:
        (packed,) = self._database.execute("SELECT arrays FROM blocks WHERE key = ?", (key,)).fetchone()
        with np.load(io.BytesIO(packed)) as arrays:
            return dict(arrays)


@contextlib.contextmanager
def open_store(folder: Path | None, identity: dict[str, Any]) -> Iterator[Store]:
    """The store of the sweep that `identity` describes; a temporary one without a folder."""
    path, empty = folder and folder / FILE_NAME, False
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path or "", isolation_level=None)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS blocks (key TEXT PRIMARY KEY, arrays BLOB NOT NULL)")
            database.execute("CREATE TABLE IF NOT EXISTS sweep (format INTEGER PRIMARY KEY, identity TEXT)")
            _claim(database, json.dumps(identity), folder)
            store = Store(database)
            try:
                yield store
            finally:
                empty = not store.keys()
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Cannot use {path or 'a temporary file'}: {error}. What was saved is kept: free some space, "
            "and the same command carries on. Or choose another --out."
        ) from error
    finally:
        if path and empty:  # an attempt that saved nothing does not stand in the way of a corrected one
            path.unlink()
            with contextlib.suppress(OSError):
                path.parent.rmdir()


def _claim(database: sqlite3.Connection, identity: str, folder: Path | None) -> None:
    database.execute("INSERT OR IGNORE INTO sweep VALUES (?, ?)", (FORMAT, identity))
    wanted = json.loads(identity)
    stored = json.loads(database.execute("SELECT identity FROM sweep").fetchone()[0])
    if differing := [name for name in wanted | stored if wanted.get(name) != stored.get(name)]:
        raise InputError(
            f"{folder} holds a sweep that differs from this one in {', '.join(differing)}. "
            "It is left as it was: choose another --out."
        )
