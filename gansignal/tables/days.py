"""Which day a date means. One spelling must fit a whole column, and no rival spelling may."""

import re

import numpy as np
import pandas as pd

from gansignal.tables.place import Place, shown

# As they stand once every run of punctuation has become one space.
FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%d%b%Y", "%Y %m", "%b %Y"),
    *("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m"),
)
_YEAR = pd.Timedelta(days=365)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_MONTH = re.compile(r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
_PUNCTUATION = re.compile(r"(?:[-./,\s年月日년월일]|(?<=\d)(?:st|nd|rd|th)\b)+")


def parse_days(texts: pd.Series, place: Place) -> pd.Series:
    """Distinct dates, indexed by the line of their first use, as midnights; NaT where one does not fit."""
    tidy = texts.map(_tidy)
    sample = tidy.iloc[:20]
    formats = [FORMATS[0]]
    if not sample.str.fullmatch(r"\d{4} \d+ \d+").all():  # which has no rival, and trying them is slow
        formats = [form for form in FORMATS if _read(sample, form).notna().any()] or formats
    readings = {form: _read(tidy, form) for form in formats}
    most = max(days.count() for days in readings.values())
    readings = {form: days for form, days in readings.items() if days.count() == most}
    if most < len(texts):
        return next(iter(readings.values()))

    if re.fullmatch(r"\d+\.\d+\.\d+\.?", texts.iloc[0]) and readings.keys() & {"%d %m %Y", "%d %m %y"}:
        # Nobody who writes dates with points puts the month, or a short year, first.
        readings = {form: days for form, days in readings.items() if form.startswith("%d")}
    if readings.keys() & {"%y %m %d", "%y%m%d"}:
        # Most dates with a short year can be read from either end, but only one way are they in order.
        readings = {form: days for form, days in readings.items() if _is_in_order(days)} or readings
    if "%y%m%d" in readings:
        # Days in a row, read from the other end, are years in a row.
        readings = {
            form: days for form, days in readings.items() if days.diff().abs().min() < _YEAR
        } or readings

    (form, days), *rivals = readings.items()
    for rival_form, rival in rivals:
        if (differs := days != rival).any():
            line = int(differs.idxmax())
            raise place.fault(
                line,
                f"the date {shown(texts[line])} could be {days[line]:%d %B %Y} or {rival[line]:%d %B %Y}, "
                "and no other row says whether the day or the month comes first. Add --date-format "
                f'"{_spelled_like(form, texts[line])}" or "{_spelled_like(rival_form, texts[line])}".',
            )
    return days


def _tidy(text: str) -> str:
    return _PUNCTUATION.sub(" ", _MONTH.sub(r"\1", _WEEKDAY.sub("", text.lower()))).strip()


def _read(texts: pd.Series, form: str) -> pd.Series:
    if " " not in form and "%b" not in form:  # or else %Y%m%d would read 230102 as a day in 2301
        texts = texts.where(texts.str.len() == len(form) + 2 * ("%Y" in form))
    days = read_by_format(texts, form)
    return days.where(days.dt.year.between(1700, 2199))


def read_by_format(texts: pd.Series, form: str) -> pd.Series:
    """NaT where the format does not fit. A two-digit year is the latest one that is not in the future."""
    times = pd.to_datetime(texts, format=form, errors="coerce").dt.tz_localize(None)
    known = times.dropna()
    if "%y" not in form or known.empty:
        return times
    soon = pd.Timestamp.today() + pd.Timedelta(days=31)  # a running week or month may bear its last day
    by_itself = known.mask(known > soon, known - pd.DateOffset(years=100))
    # In rows that are in order, the 25 before 26 is 1925 if that is 1926, though 2025 has passed.
    centuries = (np.unwrap(by_itself.dt.year, period=100) - by_itself.dt.year) // 100
    in_a_row = by_itself.copy()
    for back in range(1, min(np.ptp(centuries), 2) + 1):
        in_a_row[centuries == centuries.max() - back] = by_itself - pd.DateOffset(years=100 * back)
    return (in_a_row if _is_in_order(in_a_row) else by_itself).reindex(times.index)


def _is_in_order(days: pd.Series) -> bool:
    return days.is_monotonic_increasing or days.is_monotonic_decreasing


def _spelled_like(form: str, text: str) -> str:
    mark = re.search(r"\D", text)
    return form.replace(" ", mark[0] if mark else " ")
