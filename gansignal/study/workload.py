"""Before long or large work begins: says how long it will take, and refuses what cannot fit."""

import logging

from gansignal.errors import InputError
from gansignal.parallel import core_count
from gansignal.wording import counted

_WORTH_SAYING_SECONDS = 50
_ALWAYS_FITS_BYTES = 300e6


def announce(core_seconds: float, jobs: int | None = None) -> None:
    """`core_seconds` are shared among `jobs` cores, or all of them."""
    seconds = core_seconds / min(jobs or core_count(), core_count())
    if seconds >= _WORTH_SAYING_SECONDS:
        logging.getLogger("gansignal").warning("This will take about %s.", duration(seconds))


def duration(seconds: float) -> str:
    units = {"day": 86_400, "hour": 3600}
    unit, length = next(
        ((unit, length) for unit, length in units.items() if seconds >= 2 * length), ("minute", 60)
    )
    return counted(max(1, round(seconds / length)), unit)


def require_memory(needed_bytes: float, cure: str) -> None:
    if needed_bytes <= _ALWAYS_FITS_BYTES:
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed_bytes > free:
        raise InputError(
            f"This needs {needed_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {cure}"
        )
