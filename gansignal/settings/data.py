"""Which prices, and which period of them."""

import datetime
from dataclasses import dataclass

from gansignal.errors import InputError
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class DataSettings(Group):
    title = "Prices"

    data: str | None = setting(None, "A price file (CSV, text or xlsx), in place of a source.")
    source: str | None = setting(
        None, "Where prices come from; the bundled ECB rates if there is no file.", choices=("ecb", "yahoo")
    )
    symbol: str | None = setting(None, "The instrument; EURJPY, or what a file's name says, by default.")
    start: datetime.date | None = setting(None, "First day of the period; 2023-01-01, or a file's first.")
    end: datetime.date | None = setting(None, "Last day of the period; 2023-12-31, or a file's last.")
    interval: str = setting("1d", "Length of a bar from Yahoo, such as 1d, 1h or 15m.")
    resample: str | None = setting(None, "Build bars of this length, such as 1D or 4h, from finer ones.")
    columns: str | None = setting(None, "A file's columns in order, such as date,open,high,low,close.")
    date_format: str | None = setting(None, "How a file spells its dates, such as %d/%m/%Y.")
    repair: bool = setting(True, "Repair the known faults of price sources.")
    cache_dir: str = setting("data", "The folder that keeps downloads.")
    refresh: bool = setting(False, "Download again, even if the prices are in that folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data is not None and self.source is not None:
            raise InputError(f"Both data ({self.data}) and source ({self.source}) are set: choose one.")
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The period is empty: start {self.start} is after end {self.end}. Swap them.")
