"""The clock that prices are stamped by, and the time now."""

import contextlib
import dataclasses
import re
import zoneinfo
from typing import Self

import pandas as pd

from gansignal.errors import InputError

METATRADER = "America/New_York+7"  # most brokers' servers: midnight falls at New York's close all year
_SHIFTED = re.compile(
    r"(?P<zone>.*?) *(?P<sign>[-+]) *(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?h?", re.IGNORECASE
)


def now() -> pd.Timestamp:
    """The only place that asks for the time, so that a test can replace it."""
    return pd.Timestamp.now("UTC")


@dataclasses.dataclass(frozen=True)
class Clock:
    name: str
    zone: zoneinfo.ZoneInfo
    shift: pd.Timedelta

    @classmethod
    def named(cls, name: str) -> Self:
        """A time zone, which may be shifted by some hours: Europe/London, UTC+2, America/New_York+7."""
        name = name.strip()
        if zone := _find_zone(name):
            return cls(name, zone, pd.Timedelta(0))
        if (parts := _SHIFTED.fullmatch(name)) and (zone := _find_zone(parts["zone"] or "UTC")):
            shift = pd.Timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
            return cls(name, zone, -shift if parts["sign"] == "-" else shift)
        raise InputError(
            f"timezone cannot be {name!r}: give a zone such as Europe/London, an offset such as UTC+2, "
            f"or both, as in {METATRADER}."
        )

    def reading(self, instant: pd.Timestamp) -> pd.Timestamp:
        """What it shows at an instant, without a zone, as bars are stamped."""
        return instant.tz_convert(self.zone).tz_localize(None) + self.shift


def _find_zone(name: str) -> zoneinfo.ZoneInfo | None:
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name)
    spellings = {key.lower(): key for key in zoneinfo.available_timezones()}
    key = spellings.get(name.lower().replace(" ", "_"))
    return zoneinfo.ZoneInfo(key) if key else None
