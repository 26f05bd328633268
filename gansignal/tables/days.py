"""Which day a date means. One spelling must fit a whole column, and no rival spelling may."""

import re

import pandas as pd

from gansignal.tables.place import Place, shown

# As they stand once every run of punctuation has become one space.
FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%d%b%Y", "%Y %m", "%b %Y"),
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_MONTH = re.compile(r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
_PUNCTUATION = re.compile(r"(?:[-./,\s年月日]|(?<=\d)(?:st|nd|rd|th)\b)+")


def parse_days(texts: pd.Series, place: Place) -> pd.Series:
    """Distinct dates, indexed by the line of their first use, as midnights; NaT where one does not fit."""
    tidy = texts.map(_tidy)
    formats = [form for form in FORMATS if _read(tidy.iloc[:20], form).notna().any()] or [FORMATS[0]]
    readings = {form: _read(tidy, form) for form in formats}
    most = max(days.count() for days in readings.values())
    readings = {form: days for form, days in readings.items() if days.count() == most}
    if most < len(texts):
        return next(iter(readings.values()))

    if re.fullmatch(r"\d+\.\d+\.\d+\.?", texts.iloc[0]) and readings.keys() & {"%d %m %Y", "%d %m %y"}:
        # Nobody who writes dates with points puts the month, or a short year, first.
        readings = {form: days for form, days in readings.items() if form.startswith("%d")}
    if "%y %m %d" in readings:
        # Most dates with a short year can be read from either end, but only one way are they in order.
        readings = {form: days for form, days in readings.items() if _is_in_order(days)} or readings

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
    if form == "%Y%m%d":  # which would otherwise also read 230102, as a day in 2301
        texts = texts.where(texts.str.len() == 8)
    return pd.to_datetime(texts, format=form, errors="coerce")


def _is_in_order(days: pd.Series) -> bool:
    return days.is_monotonic_increasing or days.is_monotonic_decreasing


def _spelled_like(form: str, text: str) -> str:
    mark = re.search(r"\D", text)
    return form.replace(" ", mark[0] if mark else " ")
