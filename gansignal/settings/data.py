"""Which prices, and which period of them."""

import datetime
import re
from dataclasses import dataclass

from gansignal.errors import InputError
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class DataSettings(Group):
    title = "Prices"

    data: str | tuple[str, ...] | None = setting(
        None, "Price files (CSV, text, xlsx, zip, gzip, Parquet) or a folder of them, in place of a source."
    )
    source: str | None = setting(
        None,
        "Where prices come from; the bundled ECB rates if there is no file.",
        choices=("ecb", "fed", "yahoo"),
    )
    symbol: str | tuple[str, ...] | None = setting(
        None, "One instrument, several, or all; EURJPY, or what a file holds, by default."
    )
    start: datetime.date | None = setting(None, "First day of the period; 2023-01-01, or a file's first.")
    end: datetime.date | None = setting(None, "Last day of the period; 2023-12-31, or a file's last.")
    interval: str = setting("1d", "Length of a bar from Yahoo, such as 1d, 1h or 15m.")
    resample: str | None = setting(None, "Build bars of this length, such as 1D or 4h, from finer ones.")
    day_start: str | None = setting(
        None, "When one trading day ends and the next begins, such as 17:00, on the prices' clock."
    )
    timezone: str | None = setting(None, "The prices' clock, such as UTC or America/New_York.")
    columns: str | None = setting(None, "A file's columns in order, such as date,open,high,low,close.")
    date_format: str | None = setting(None, "How a file spells its dates, such as %d/%m/%Y.")
    encoding: str | None = setting(None, "A file's encoding, such as cp1252 or shift_jis; else detected.")
    repair: bool = setting(True, "Repair the known faults of prices, and count splits and dividends.")
    allow_jumps: bool = setting(False, "Run on through a jump that looks like a split or a wrong price.")
    cache_dir: str = setting("data", "The folder that keeps downloads.")
    refresh: bool = setting(False, "Download again, even if the prices are in that folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data is not None and self.source is not None:
            files = ", ".join(self.files)
            raise InputError(f"Both data ({files}) and source ({self.source}) are set: choose one.")
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The period is empty: start {self.start} is after end {self.end}. Swap them.")
        _since_midnight(self.day_start)

    @property
    def files(self) -> tuple[str, ...]:
        return _as_tuple(self.data)

    @property
    def source_name(self) -> str:
        """Where prices come from, unless the caller brings a frame: file, or one of `source`'s choices."""
        return "file" if self.files else self.source or "ecb"

    @property
    def symbols(self) -> tuple[str, ...]:
        return _as_tuple(self.symbol)

    @property
    def day_offset(self) -> datetime.timedelta:
        """`day_start`, as the time since midnight."""
        return _since_midnight(self.day_start)


def _as_tuple(names: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names or ()


def _since_midnight(day_start: str | None) -> datetime.timedelta:
    clock = re.fullmatch(r"([01]?\d|2[0-3])(?::?([0-5]\d)(?::00)?)?", (day_start or "0").strip())
    if not clock:
        raise InputError(f"day_start cannot be {day_start!r}: give a time of day, such as 17:00.")
    return datetime.timedelta(hours=int(clock[1]), minutes=int(clock[2] or 0))
