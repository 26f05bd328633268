"""Times of day: 17:30, 5:30:00 PM, 173000, with or without an offset from UTC."""

import math
import re
import unicodedata

import numpy as np
import pandas as pd

ZONE_NAME = r"[A-Za-z]+(?:/[A-Za-z_]+)+"
_ZONE = rf"(?:\s*(?:{ZONE_NAME}|[A-Z]{{1,4}})?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)"
_CLOCK = re.compile(
    r"(?P<h>\d\d?)(?:(?=[- ]?[AP]M)|:?(?P<m>\d\d)(?::?(?P<s>\d\d)(?:(?:[.,: ]|(?=\d{3}$))(?P<part>\d+))?)?)"
    r"(?:[-\s]*(?P<half>[AP]M))?" + _ZONE + r"(?: ?[(\[].*[)\]])?",
    re.IGNORECASE,
)


def looks_like_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell))


def parse_clocks(clocks: pd.Series) -> pd.DataFrame:
    """Each cell's `time` since midnight (NaT if it is none) and `offset` from UTC in minutes."""
    codes, distinct = distinct_cells(clocks)
    texts = [cell_text(clock) for clock in distinct]
    # Spreadsheets strip the zeros from 000500, so the longest value says what the digits are.
    longest = max(map(len, texts))
    width = next((width for width in (2, 4, 6) if longest <= width), 9)
    padded = [text.zfill(width).ljust(4, "0") if text.isdecimal() else text for text in texts]
    seconds, offsets = np.array([_read_clock(text) for text in padded]).T
    since_midnight = (seconds * 1e6).round().astype("timedelta64[us]")
    return pd.DataFrame({"time": since_midnight[codes], "offset": offsets[codes]}, index=clocks.index)


def _read_clock(text: str) -> tuple[float, int]:
    """Seconds since midnight, or NaN, and minutes ahead of UTC."""
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return math.nan, 0
    hour, minute, second = (
        int(clock["h"]),
        int(clock["m"] or 0),
        float(f"{clock['s'] or 0}.{clock['part'] or 0}"),
    )
    if hour > (12 if clock["half"] else 23) or minute > 59 or second >= 60:
        return math.nan, 0
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].upper() == "PM" else 0)
    offset = int(clock["hours"] or 0) * 60 + int(clock["minutes"] or 0)
    return hour * 3600 + minute * 60 + second, -offset if clock["sign"] == "-" else offset


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's code, and the distinct values under the line of their first use."""
    codes, _ = pd.factorize(cells, use_na_sentinel=False)
    # Codes are dealt in order of first use, so each first use raises the highest code so far.
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
    return codes, cells[is_first].astype(object)


def cell_text(cell: object) -> str:
    text = str(cell).strip()
    if isinstance(cell, float):  # a workbook holds every number as one
        return text.removesuffix(".0")
    return text if text.isascii() else unicodedata.normalize("NFKC", text)
