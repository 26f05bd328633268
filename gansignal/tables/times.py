"""A file's dates and times of day as clock time, as written: no time zone is ever converted."""

import contextlib
import re
import zoneinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gansignal.errors import InputError
from gansignal.tables.clocks import ZONE_NAME, cell_text, distinct_cells, parse_clocks
from gansignal.tables.days import parse_days, read_by_format
from gansignal.tables.place import Place, shown

_BEFORE_CLOCK = re.compile(
    r"(?:,?[ T_]+|(?<=\d)D)(?=\d\d?:\d\d|\d\d?[- ]?[AP]M|\d{6}(?!\d))|(?<=^\d{8})[ T_]?(?=\d{4})"
)
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{1,4}([-./ ]|\. )\d\d?\1\d{1,4}(?!\d)|\d{4}[年년]|\d{4}[-/]\d\d$"
    r"|\d{8}[ t_]+\d\d:?\d\d"
    r"|\d{1,4}(?:st|nd|rd|th)?[-./ ]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]+\d(?:[\w, :]{0,22}$|.* GMT)"
    r"|(?:\d{5,6}|\d{8,19})(?:[.,]\d+)?$|1[.,]\d+e\+?(?:0?9|12|15)$)",
    re.IGNORECASE,
)
_OFFSET = r"Z|[-+]\d\d:?\d\d"
_UNIX_TO_SERIAL_DAYS = 25_569


class Times(NamedTuple):
    time: pd.Series
    """NaT where a row has a flaw."""
    offset: pd.Series
    """The minutes ahead of UTC that were written beside it, or 0."""
    zone: str | None
    """What the stamps say of their clock."""
    flaws: pd.Series
    """By line, what is wrong with it."""


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def is_iso_stamp(cell: str) -> bool:
    """Year first, with a time of day: pandas reads these without a step through Python."""
    shape = r"\d{4}[-./]?\d\d[-./]?\d\d[ T](\d\d:\d\d(:\d\d(\.\d+)?)?|\d{6})"
    return bool(re.fullmatch(f"{shape}({_OFFSET})?", cell) and guess_datetime_format(cell))


def parse_times(dates: pd.Series, clocks: pd.Series | None, date_format: str | None, place: Place) -> Times:
    if clocks is not None and clocks.isna().all():
        clocks = None
    if clocks is not None and date_format and re.search("%[HI]", date_format):
        dates, clocks = dates.astype(str) + " " + clocks.astype(str), None
    stamps = _parse_stamps(dates, date_format, place)
    cure = f"a date like {date_format}. Correct it, or change --date-format"
    if not date_format:
        cure = "a date in a spelling that fits the whole column. Correct it, or give --date-format"
    times = stamps["time"].where(stamps["time"].between("1700-01-01", "2200-01-01"))
    flaws = _flaws(times, dates, cure)
    if clocks is not None:
        stamps = parse_clocks(clocks)
        flaws = pd.concat([flaws, _flaws(stamps["time"], clocks, "a time of day like 17:30. Correct it")])
        times = times.dt.normalize() + stamps["time"]
    zone = None if times.hasnans else _zone(dates if clocks is None else clocks, times, stamps["offset"])
    return Times(times.dt.as_unit("us"), stamps["offset"], zone, flaws)


def _zone(cells: pd.Series, times: pd.Series, offsets: pd.Series) -> str | None:
    latest = int(times.argmax())
    stamp, offset = cells.iloc[latest], int(offsets.iloc[latest])
    text = f"{stamp} {getattr(stamp, 'tzinfo', '')}"
    if (name := re.search(ZONE_NAME, text)) and name[0] in zoneinfo.available_timezones():
        return name[0]
    if offset:
        return f"UTC{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
    return "UTC" if re.search(r"^1\d{9}(\d{3})*[. ]|\dZ|UTC|GMT|\+00:?00", text) else None


def _parse_stamps(dates: pd.Series, date_format: str | None, place: Place) -> pd.DataFrame:
    if isinstance(dates.dtype, pd.ArrowDtype) and dates.dtype.kind == "M":
        dates = pd.Series(pd.DatetimeIndex(dates), dates.index)
    if isinstance(dates.dtype, pd.DatetimeTZDtype):
        times = dates.dt.tz_localize(None)
        return pd.DataFrame(
            {"time": times, "offset": (times - dates.dt.tz_convert(None)).dt.total_seconds() / 60}
        )
    if dates.dtype.kind == "M":
        return pd.DataFrame({"time": dates, "offset": 0})
    if date_format and re.search("%[HI]", date_format):
        texts = dates.astype(str).str.strip()
        if "%z" in date_format:
            texts = texts.str.replace(f"({_OFFSET})$", "", regex=True).str.strip()
        return pd.DataFrame({"time": _by_format(texts, date_format.replace("%z", "").strip()), "offset": 0})
    first = cell_text(dates.iloc[0])
    # Six digits are a day with a short year, or a month.
    if not date_format and re.fullmatch(r"(?!\d{6}$)\d+(\.\d+)?(e\+?\d+)?", first, re.IGNORECASE):
        return pd.DataFrame({"time": _from_numbers(pd.to_numeric(dates, errors="coerce")), "offset": 0})
    if not date_format and is_iso_stamp(first) and not re.search(f"({_OFFSET})$", first):
        with contextlib.suppress(ValueError):
            times = pd.to_datetime(dates.astype(object), format="ISO8601", cache=False)
            at_midnight = dates[times == times.dt.normalize()]
            if times.dt.tz is None and (at_midnight.astype(str).str.len() >= 8).all():
                return pd.DataFrame({"time": times, "offset": 0})
    return _from_days_and_clocks(dates, date_format, place)


def _from_days_and_clocks(dates: pd.Series, date_format: str | None, place: Place) -> pd.DataFrame:
    """Days and times of day repeat, so each is parsed once."""
    codes, distinct = distinct_cells(dates)
    day_texts, clock_texts = _split_stamps(distinct.tolist())
    day_codes, texts = distinct_cells(pd.Series(day_texts, distinct.index, dtype=object))
    days = _by_format(texts, date_format) if date_format else parse_days(texts, place)
    stamps = parse_clocks(pd.Series(clock_texts, dtype=object))
    stamps["time"] = days.to_numpy()[day_codes] + stamps["time"].to_numpy()
    return stamps.take(codes).set_axis(dates.index)


def _split_stamps(cells: list[object]) -> tuple[list[str], list[str]]:
    stamps = list(map(cell_text, cells))
    gap = _BEFORE_CLOCK.search(stamps[0])
    # Where all stamps are laid out like the first, slices do the work of a search in each.
    if gap and gap[0]:
        start, end = gap.span()
        if {stamp[start:end] for stamp in stamps} == {gap[0]} and len(set(map(len, stamps))) == 1:
            return [stamp[:start] for stamp in stamps], [stamp[end:] for stamp in stamps]
    halves = [_BEFORE_CLOCK.split(stamp, maxsplit=1) for stamp in stamps]
    return [half[0] for half in halves], [half[1] if half[1:] else "00:00" for half in halves]


def _by_format(texts: pd.Series, date_format: str) -> pd.Series:
    if re.search("%[Yy]", date_format):
        with contextlib.suppress(ValueError, re.error):
            return read_by_format(texts, date_format)
    raise InputError(
        f"date_format cannot be {date_format!r}. Spell the date with %d for the day, %m for the month and "
        "%Y or %y for the year, as in %d/%m/%Y."
    )


def _from_numbers(numbers: pd.Series) -> pd.Series:
    """The size of a number says what it counts: a spreadsheet's days, YYYYMMDD[hhmm[ss]] or Unix time."""
    value = numbers.to_numpy(dtype="float64")
    usual = np.nanmedian(value[:5])
    for digits, form in (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S"):
        if 1700 <= usual / 10 ** (digits - 4) < 2200:
            codes, distinct = distinct_cells(numbers)
            texts = distinct.map(cell_text)
            times = pd.to_datetime(texts.where(texts.str.len() == digits), format=form, errors="coerce")
            return times.take(codes).set_axis(numbers.index)
    if usual < 80_000:
        seconds = np.round((value - _UNIX_TO_SERIAL_DAYS) * 86_400)
        micros = np.where((value >= 10_000) & (value < 80_000), seconds * 1e6, np.nan)
    else:
        # Row by row, as Binance went from milliseconds to microseconds in 2025.
        unit = np.searchsorted([0, 1e6, 1e11, 1e14, 1e17, 9e18], np.abs(value))
        micros = np.round(value * np.array([0, np.nan, 1e6, 1e3, 1, 1e-3, np.nan])[unit])
    known = ~np.isnan(micros)
    times = np.where(known, micros, 0).astype("int64").view("datetime64[us]")
    return pd.Series(times, index=numbers.index).where(known)


def _flaws(parsed: pd.Series, cells: pd.Series, expected: str) -> pd.Series:
    wrong = cells[parsed.isna()].astype(object)
    return wrong.map(lambda cell: f"{'an empty cell' if pd.isna(cell) else shown(cell)} is not {expected}.")
