"""Keeps files whole: a lock against a second process, and replacing a file in one step."""

import contextlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gansignal.errors import InputError

_RETRY_SECONDS = (0.1, 0.3, 1.0)  # Windows refuses to replace a file while another program reads it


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


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` at the end, so a kill or a full disk leaves the old file.

    If `durable`, the new one also outlasts a power cut.
    """
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        for seconds in _RETRY_SECONDS:
            with contextlib.suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(seconds)
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
