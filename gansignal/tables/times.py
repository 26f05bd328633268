"""A file's dates and times of day as clock time, as written: no time zone is ever converted."""

import contextlib
import math
import re
import zoneinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gansignal.errors import InputError
from gansignal.tables.cells import cell_text
from gansignal.tables.place import Place, shown

# The spellings of a day, once every run of punctuation has become one space.
DAY_FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%d%b%Y", "%Y %m", "%b %Y"),
    *("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m"),
)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = re.compile(rf"({_MONTHS})[a-z]*")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_PUNCTUATION = re.compile(r"(?:[-./,\s年月日년월일]|(?<=\d)(?:st|nd|rd|th)\b)+")
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?"  # a weekday
    r"(?:\d{1,4}([-./ ]|\. )\d\d?\1\d{1,4}(?!\d)|\d{4}[年년]|\d{4}[-/]\d\d$|\d{8}[ t_]+\d\d:?\d\d"
    rf"|\d{{1,4}}(?:st|nd|rd|th)?[-./ ]*(?:{_MONTHS})"  # 31 Jan
    rf"|(?:{_MONTHS})[a-z]*[-./ ]+\d(?:[\w, :]{{0,22}}$|.* GMT)"  # Jan 31
    r"|(?:\d{5,6}|\d{8,19})(?:[.,]\d+)?$|1[.,]\d+e\+?(?:0?9|12|15)$)",  # a count of days or seconds
    re.IGNORECASE,
)
_ZONE_NAME = r"[A-Za-z]+(?:/[A-Za-z_]+)+"
_HALF_OF_DAY = r"[AP](?:M|\. ?M\.?)"
_TIME_OF_DAY = re.compile(
    rf"(?P<h>\d\d?)(?:(?=[- ]?{_HALF_OF_DAY})|"
    r":?(?P<m>\d\d)(?::?(?P<s>\d\d)(?:(?:[.,: ]|(?=\d{3}$))(?P<part>\d+))?)?)"
    rf"(?:[-\s]*(?P<half>{_HALF_OF_DAY}))?"
    rf"\s*(?:{_ZONE_NAME}|[A-Z]{{1,4}})?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: ?[(\[].*[)\]])?",  # (IST)
    re.IGNORECASE,
)
_BEFORE_TIME_OF_DAY = re.compile(
    rf"(?:,?[ T_]+|(?<=\d)D)(?=\d\d?:\d\d|\d\d?[- ]?(?i:{_HALF_OF_DAY})|\d{{6}}(?!\d))"
    r"|(?<=^\d{8})[ T_]?(?=\d{4})"
)
_ISO_STAMP = r"\d{4}[-./]?\d\d[-./]?\d\d[ T](\d\d:\d\d(:\d\d(\.\d+)?)?|\d{6})"
_OFFSET = r"(Z|[-+]\d\d:?\d\d)"
_SPREADSHEET_DAYS_BEFORE_1970 = 25_569


class Times(NamedTuple):
    time: pd.Series
    """NaT where a row has a flaw."""
    offset: pd.Series
    """The minutes ahead of UTC that were written beside it, or 0."""
    zone: str | None
    """The time zone, if the stamps name one or have an offset."""
    flaws: pd.Series
    """By line, what is wrong with it."""


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def looks_like_time_of_day(cell: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(cell))


def is_iso_stamp(cell: str) -> bool:
    """Year first, with a time of day: pandas reads these without a step through Python."""
    return bool(re.fullmatch(f"{_ISO_STAMP}{_OFFSET}?", cell) and guess_datetime_format(cell))


def parse_times(dates: pd.Series, clocks: pd.Series | None, date_format: str | None, place: Place) -> Times:
    """`clocks` are the times of day, if they have a column of their own. Both are indexed by line."""
    if clocks is not None and clocks.isna().all():
        clocks = None
    if clocks is not None and date_format and re.search("%[HI]", date_format):
        dates, clocks = dates.astype(str) + " " + clocks.astype(str), None
    stamps = _parse_stamps(dates, date_format, place)
    expected = f"a date like {date_format}. Correct it, or change --date-format"
    if not date_format:
        expected = "a date in a spelling that fits the whole column. Correct it, or give --date-format"
    times = stamps["time"].where(stamps["time"].between("1700-01-01", "2200-01-01"))
    flaws = _flaws(times, dates, expected)
    if clocks is not None:
        stamps = _parse_times_of_day(clocks)
        flaws = pd.concat([flaws, _flaws(stamps["time"], clocks, "a time of day like 17:30. Correct it")])
        times = times.dt.normalize() + stamps["time"]
    zone = (
        None if times.hasnans else _latest_zone(dates if clocks is None else clocks, times, stamps["offset"])
    )
    return Times(times.dt.as_unit("us"), stamps["offset"], zone, flaws)


def _flaws(parsed: pd.Series, cells: pd.Series, expected: str) -> pd.Series:
    wrong = cells[parsed.isna()].astype(object)
    return wrong.map(lambda cell: f"{'an empty cell' if pd.isna(cell) else shown(cell)} is not {expected}.")


def _latest_zone(cells: pd.Series, times: pd.Series, offsets: pd.Series) -> str | None:
    latest = int(times.argmax())
    stamp, offset = cells.iloc[latest], int(offsets.iloc[latest])
    text = f"{stamp} {getattr(stamp, 'tzinfo', '')}"
    if (name := re.search(_ZONE_NAME, text)) and name[0] in zoneinfo.available_timezones():
        return name[0]
    if offset:
        return f"UTC{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
    return "UTC" if re.search(r"^1\d{9}(\d{3})*[. ]|\dZ|UTC|GMT|\+00:?00", text) else None


def _parse_stamps(dates: pd.Series, date_format: str | None, place: Place) -> pd.DataFrame:
    """Each cell's `time` and `offset`."""
    if isinstance(dates.dtype, pd.ArrowDtype) and dates.dtype.kind == "M":
        dates = pd.Series(pd.DatetimeIndex(dates), dates.index)
    if isinstance(dates.dtype, pd.DatetimeTZDtype):
        times = dates.dt.tz_localize(None)
        offsets = (times - dates.dt.tz_convert(None)).dt.total_seconds() / 60
        return pd.DataFrame({"time": times, "offset": offsets})
    if (times := _parse_in_bulk(dates, date_format)) is not None:
        return pd.DataFrame({"time": times, "offset": 0})

    # The rest go through Python. Days and times of day repeat, so each is parsed once.
    codes, distinct = _distinct(dates)
    day_texts, clock_texts = _split_stamps([cell_text(cell) for cell in distinct.tolist()])
    day_codes, texts = _distinct(pd.Series(day_texts, distinct.index, dtype=object))
    days = _by_given_format(texts, date_format) if date_format else _parse_days(texts, place)
    stamps = _parse_times_of_day(pd.Series(clock_texts, dtype=object))
    stamps["time"] = days.to_numpy()[day_codes] + stamps["time"].to_numpy()
    return stamps.take(codes).set_axis(dates.index)


def _parse_in_bulk(dates: pd.Series, date_format: str | None) -> pd.Series | None:
    """The fast path: the spellings that pandas or NumPy read a whole column of. None for the others."""
    if dates.dtype.kind == "M":
        return dates
    if date_format and re.search("%[HI]", date_format):
        texts = dates.astype(str).str.strip()
        if "%z" in date_format:
            texts = texts.str.replace(f"{_OFFSET}$", "", regex=True).str.strip()
        return _by_given_format(texts, date_format.replace("%z", "").strip())
    if date_format:
        return None
    first = cell_text(dates.iloc[0])
    # Six digits are a day with a short year, or a month.
    if re.fullmatch(r"(?!\d{6}$)\d+(\.\d+)?(e\+?\d+)?", first, re.IGNORECASE):
        return _from_numbers(pd.to_numeric(dates, errors="coerce"))
    if re.fullmatch(_ISO_STAMP, first) and guess_datetime_format(first):
        with contextlib.suppress(ValueError):
            times = pd.to_datetime(dates.astype(object), format="ISO8601", cache=False)
            at_midnight = dates[times == times.dt.normalize()]  # pandas takes 2022-06 for a whole date
            if times.dt.tz is None and (at_midnight.astype(str).str.len() >= 8).all():
                return times
    return None


def _from_numbers(numbers: pd.Series) -> pd.Series:
    """The size of a number says what it counts: a spreadsheet's days, YYYYMMDD[hhmm[ss]] or Unix time."""
    values = numbers.to_numpy(dtype="float64")
    usual = np.nanmedian(values[:5])
    for digits, form in (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S"):
        if 1700 <= usual / 10 ** (digits - 4) < 2200:
            codes, distinct = _distinct(numbers)
            texts = distinct.map(cell_text)
            times = pd.to_datetime(texts.where(texts.str.len() == digits), format=form, errors="coerce")
            return times.take(codes).set_axis(numbers.index)
    if usual < 80_000:
        seconds = np.round((values - _SPREADSHEET_DAYS_BEFORE_1970) * 86_400)
        micros = np.where((values >= 10_000) & (values < 80_000), seconds * 1e6, np.nan)
    else:
        # Row by row, as Binance went from milliseconds to microseconds in 2025.
        unit = np.searchsorted([0, 1e6, 1e11, 1e14, 1e17, 9e18], np.abs(values))
        micros = np.round(values * np.array([0, np.nan, 1e6, 1e3, 1, 1e-3, np.nan])[unit])
    known = ~np.isnan(micros)
    times = np.where(known, micros, 0).astype("int64").view("datetime64[us]")
    return pd.Series(times, index=numbers.index).where(known)


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Like `pd.factorize`, but the distinct values are indexed by the line on which each first appears."""
    codes, _ = pd.factorize(cells, use_na_sentinel=False)
    # Codes are dealt in order of appearance, so each new value raises the highest code so far.
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
    return codes, cells[is_first].astype(object)


def _split_stamps(stamps: list[str]) -> tuple[list[str], list[str]]:
    """Into days and times of day."""
    gap = _BEFORE_TIME_OF_DAY.search(stamps[0])
    # Where all stamps are laid out like the first, slices do the work of a search in each.
    if gap and gap[0]:
        start, end = gap.span()
        if {stamp[start:end] for stamp in stamps} == {gap[0]} and len(set(map(len, stamps))) == 1:
            return [stamp[:start] for stamp in stamps], [stamp[end:] for stamp in stamps]
    halves = [_BEFORE_TIME_OF_DAY.split(stamp, maxsplit=1) for stamp in stamps]
    return [half[0] for half in halves], [half[1] if half[1:] else "00:00" for half in halves]


def _parse_times_of_day(clocks: pd.Series) -> pd.DataFrame:
    """Each cell's `time` since midnight, or NaT, and `offset`: 17:30, 5:30:00 PM, 173000, 17:30+02:00."""
    codes, distinct = _distinct(clocks)
    texts = [cell_text(clock) for clock in distinct]
    # Spreadsheets strip the zeros from 000500, so the longest value says what the digits are.
    longest = max(map(len, texts))
    width = next((width for width in (2, 4, 6) if longest <= width), 9)
    padded = [text.zfill(width).ljust(4, "0") if text.isdecimal() else text for text in texts]
    seconds, offsets = np.array([_seconds_and_offset(text) for text in padded]).T
    since_midnight = (seconds * 1e6).round().astype("timedelta64[us]")
    return pd.DataFrame({"time": since_midnight[codes], "offset": offsets[codes]}, index=clocks.index)


def _seconds_and_offset(text: str) -> tuple[float, int]:
    clock = _TIME_OF_DAY.fullmatch(text)
    if not clock:
        return math.nan, 0
    hour, minute = int(clock["h"]), int(clock["m"] or 0)
    second = float(f"{clock['s'] or 0}.{clock['part'] or 0}")
    latest_hour = 12 if clock["half"] else 23 if minute or second else 24  # 24:00 ends the day
    if hour > latest_hour or minute > 59 or second >= 60:
        return math.nan, 0
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"][0] in "Pp" else 0)
    offset = int(clock["hours"] or 0) * 60 + int(clock["minutes"] or 0)
    return hour * 3600 + minute * 60 + second, -offset if clock["sign"] == "-" else offset


def _parse_days(texts: pd.Series, place: Place) -> pd.Series:
    """Midnights, or NaT. One of `DAY_FORMATS` must fit the whole column, and no rival may give other days."""
    tidy = texts.map(_tidy_day)
    sample, formats = tidy.iloc[:20], [DAY_FORMATS[0]]
    if not sample.str.fullmatch(r"\d{4} \d+ \d+").all():  # which has no rival, and trying them is slow
        formats = [form for form in DAY_FORMATS if _by_day_format(sample, form).notna().any()] or formats
    readings = {form: _by_day_format(tidy, form) for form in formats}
    most = max(days.count() for days in readings.values())
    readings = {form: days for form, days in readings.items() if days.count() == most}
    if most < len(texts):
        return next(iter(readings.values()))

    (form, days), *rivals = _plausible(readings, texts.iloc[0]).items()
    for rival_form, rival in rivals:
        if (differs := days != rival).any():
            line = int(differs.idxmax())
            mark = "".join(re.findall(r"\D", texts[line])[:1]) or " "
            raise place.fault(
                line,
                f"the date {shown(texts[line])} could be {days[line]:%d %B %Y} or {rival[line]:%d %B %Y}, "
                "and no other row says whether the day or the month comes first. Add --date-format "
                f'"{form.replace(" ", mark)}" or "{rival_form.replace(" ", mark)}".',
            )
    return days


def _plausible(readings: dict[str, pd.Series], first_text: str) -> dict[str, pd.Series]:
    """Of the formats that fit a whole column, with the days that each gives, those that could be meant."""
    if re.fullmatch(r"\d+\.\d+\.\d+\.?", first_text) and readings.keys() & {"%d %m %Y", "%d %m %y"}:
        # Nobody who writes dates with points puts the month, or a short year, first.
        readings = {form: days for form, days in readings.items() if form.startswith("%d")}
    if readings.keys() & {"%y %m %d", "%y%m%d"}:
        # Most dates with a short year can be read from either end, but only one way are they in order.
        readings = {form: days for form, days in readings.items() if _is_in_order(days)} or readings
    if "%y%m%d" in readings:
        # Days in a row, read from the other end, are years in a row.
        year = pd.Timedelta(days=365)
        readings = {
            form: days for form, days in readings.items() if days.diff().abs().min() < year
        } or readings
    return readings


def _tidy_day(text: str) -> str:
    return _PUNCTUATION.sub(" ", _MONTH.sub(r"\1", _WEEKDAY.sub("", text.lower()))).strip()


def _by_day_format(texts: pd.Series, form: str) -> pd.Series:
    if " " not in form and "%b" not in form:  # or else %Y%m%d would read 230102 as a day in 2301
        texts = texts.where(texts.str.len() == len(form) + 2 * ("%Y" in form))
    days = _by_format(texts, form)
    return days.where(days.dt.year.between(1700, 2199))


def _by_given_format(texts: pd.Series, date_format: str) -> pd.Series:
    if re.search("%[Yy]", date_format):
        with contextlib.suppress(ValueError, re.error):
            return _by_format(texts, date_format)
    raise InputError(
        f"date_format cannot be {date_format!r}. Spell the date with %d for the day, %m for the month and "
        "%Y or %y for the year, as in %d/%m/%Y."
    )


def _by_format(texts: pd.Series, form: str) -> pd.Series:
    """NaT where the format does not fit. A two-digit year is the latest one that is not in the future."""
    times = pd.to_datetime(texts, format=form, errors="coerce").dt.tz_localize(None)
    known = times.dropna()
    if "%y" not in form or known.empty:
        return times
    soon = pd.Timestamp.today() + pd.Timedelta(days=31)  # a running week or month may bear its last day
    each_alone = known.mask(known > soon, known - pd.DateOffset(years=100))
    # In rows that are in order, the 25 before 26 is 1925 if that is 1926, though 2025 has passed.
    centuries = (np.unwrap(each_alone.dt.year, period=100) - each_alone.dt.year) // 100
    in_sequence = each_alone.copy()
    for back in range(1, min(np.ptp(centuries), 2) + 1):
        in_sequence[centuries == centuries.max() - back] = each_alone - pd.DateOffset(years=100 * back)
    return (in_sequence if _is_in_order(in_sequence) else each_alone).reindex(times.index)


def _is_in_order(days: pd.Series) -> bool:
    return days.is_monotonic_increasing or days.is_monotonic_decreasing
