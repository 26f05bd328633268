"""Runs a user's Python file, points its errors at the line, and catches code that looks ahead."""

import contextlib
import os
import runpy
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from gansignal.errors import InputError

# No such module stays imported, so Dask sends the code itself, and workers need no copy of the file.
MODULE = "gansignal_user_code"
_SHORTER_HISTORIES = 10  # of each of two kinds


def run_file(path: str, what: str) -> dict[str, Any]:
    """The names that a file defines. `what` it holds, a strategy or a signal, is for messages."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for a name that is too long)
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
    the answer there differs by chance. So there are several, and half of them end where the value changes.
    """
    count = whole.shape[-1]
    ends = np.arange(first, count - 1)
    turns = ends[_differing(whole[..., ends], whole[..., np.maximum(ends - 1, 0)])]
    earliest = count
    for end in np.union1d(_some(ends), _some(turns)):
        if end > earliest:
            break
        try:
            shorter = compute(int(end) + 1)
        except CancelledError:
            raise
        except Exception:  # sound code may need more bars than these
            continue
        earliest = np.flatnonzero(_differing(shorter, whole[..., : end + 1])).min(initial=earliest)
    return int(earliest) if earliest < count else None


def _differing(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """By bar, the last axis."""
    same = np.isclose(values, others, rtol=1e-9, atol=1e-12, equal_nan=True)
    return ~same.all(axis=tuple(range(same.ndim - 1)))


def _some(bars: np.ndarray) -> np.ndarray:
    return bars[np.linspace(0, len(bars) - 1, min(len(bars), _SHORTER_HISTORIES)).astype(int)]
