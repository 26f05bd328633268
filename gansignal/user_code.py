"""Runs a user's Python file, points its errors at the line, and catches code that looks ahead."""

import contextlib
import runpy
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import numpy as np

from gansignal.errors import InputError

# No such module stays imported, so Dask sends the code itself, and workers need no copy of the file.
MODULE = "gansignal_user_code"
_SHORTER_HISTORIES = 12


def run_file(path: str, what: str) -> dict[str, Any]:
    """The names that a file defines. `what` it holds, a strategy or a signal, is for messages."""
    if not Path(path).is_file():
        raise InputError(f"There is no {what} file {path}. Check the path.")
    with blamed_on_file(path, what):
        return runpy.run_path(path, run_name=MODULE)


@contextlib.contextmanager
def blamed_on_file(path: str | None, what: str) -> Iterator[None]:
    """Errors in code from a file are bad input. Without a `path`, they keep their traceback."""
    try:
        yield
    except (InputError, CancelledError):
        raise
    except (Exception, SystemExit) as error:
        if path is None:
            if isinstance(error, SystemExit):
                raise InputError(f"The {what} called sys.exit(). Return, or raise an error.") from error
            raise
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_globals.get("__name__") == MODULE]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"The {what} failed in {place}: {type(error).__name__}: {error}") from error


def first_bar_that_looks_ahead(
    compute: Callable[[int], np.ndarray], whole: np.ndarray, first: int
) -> int | None:
    """The earliest bar whose value changes when later bars are cut off, or None.

    `compute(n)` gives the values, (..., n), from the first n bars alone, and `whole` is that for all of them.
    Histories end from bar `first` on. A peek at the next bar shows only at a history's very end, and only if
    the answer there differs by chance, so there are several.
    """
    count = whole.shape[-1]
    lengths = np.unique(np.linspace(first + 1, count - 1, _SHORTER_HISTORIES).astype(int))
    earliest = count
    for length in lengths[(lengths > 0) & (lengths < count)]:
        same = np.isclose(compute(int(length)), whole[..., :length], rtol=1e-9, atol=1e-12, equal_nan=True)
        changed = np.flatnonzero(~same.reshape(-1, length).all(axis=0))
        earliest = changed.min(initial=earliest)
    return int(earliest) if earliest < count else None
