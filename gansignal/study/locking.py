"""Keeps two processes from working on the same files."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from gansignal.errors import InputError


@contextlib.contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file at `path`, or raise `refusal` at once if it is held.

    The lock is SQLite's, which works on every system and ends with its process, even after a kill.
    Raises sqlite3.Error where the file cannot be made.
    """
    holder = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        holder.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(refusal) from None
        raise
    try:
        yield
    finally:
        holder.close()
        with contextlib.suppress(OSError):
            path.unlink()
