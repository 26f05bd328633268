"""Keeps a sweep's results in SQLite, whose transactions survive a kill or a full disk.

A result's key is a digest of all that went into it, so it is good for any sweep that asks for the same.
"""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from gansignal.errors import InputError
from gansignal.study.locking import locked
from gansignal.study.sweeping.identity import Identity, require_continuation

FILE_NAME = "sweep.sqlite"
_LOCK_NAME = ".sweep.lock"
_WAIT_SECONDS = 2  # for a program that is reading it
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

    def __contains__(self, key: str) -> bool:
        with _explained(self._name):
            return bool(self._database.execute("SELECT 1 FROM blocks WHERE key = ?", (key,)).fetchone())

    def save(self, results: Mapping[str, bytes], author: str | None) -> None:
        rows = [(key, author, zlib.crc32(result), result) for key, result in results.items()]
        with _explained(self._name), self._database:
            self._database.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", rows)

    def load(self, key: str) -> bytes:
        with _explained(self._name):
            row = self._database.execute(
                "SELECT checksum, result FROM blocks WHERE key = ?", (key,)
            ).fetchone()
            checksum, result = row or (None, None)
            if not isinstance(result, bytes) or checksum != zlib.crc32(result):
                raise sqlite3.DatabaseError("a saved result fails its checksum")
        return result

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
                stack.enter_context(_borrowed(folder))
                refusal = f"Another sweep is running in {folder}. Let it finish, or choose another --out."
                stack.enter_context(locked(folder / _LOCK_NAME, refusal))
            database = stack.enter_context(
                contextlib.closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS))
            )
            if path and not _is_blank(database, path):
                (saved,) = database.execute("SELECT identity FROM sweep").fetchone() or ["{}"]
                require_continuation(json.loads(saved), identity, path.parent)
            else:
                if path:  # an attempt that saves nothing does not stand in the way of a corrected one
                    stack.callback(_remove_if_blank, database, path)
                database.executescript(_FRESH_TABLES)
                with database:
                    _record(database, identity)
        yield Store(database, name, identity)


def _record(database: sqlite3.Connection, identity: Identity) -> None:
    database.execute("INSERT OR REPLACE INTO sweep VALUES (1, ?)", (json.dumps(identity),))


@contextlib.contextmanager
def _borrowed(folder: Path) -> Iterator[None]:
    """Make the folder. Those made here, and only those, go again if they stay empty."""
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
