"""Longer bars from finer ones."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError

_UNITS = {
    "s": ("s", "sec", "second"),
    "m": ("m", "min", "minute"),
    "h": ("h", "hr", "hour"),
    "D": ("d", "day"),
    "W": ("w", "wk", "week"),
    "M": ("mo", "mn", "month"),
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "D": 86_400, "W": 604_800, "M": 2_629_746}
# numpy's weeks begin on Thursday; the currency market's begin on Sunday.
_SUNDAY = np.timedelta64(3, "D")


class BarLength(NamedTuple):
    multiple: int
    unit: str
    """As numpy names it."""

    @property
    def duration(self) -> pd.Timedelta:
        return pd.Timedelta(seconds=self.multiple * _SECONDS[self.unit])

    def bounds(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of the bar around each time, counted from 1970 so that no file moves them."""
        shift = _SUNDAY if self.unit == "W" else np.timedelta64(0, "D")
        starts = (times - shift).astype(f"datetime64[{self.multiple}{self.unit}]")
        return starts.astype(times.dtype) + shift, (starts + 1).astype(times.dtype) + shift


def parse_length(text: str) -> BarLength:
    """As pandas, Yahoo or MetaTrader spell it: 4h, 15min, 1wk, H4."""
    if re.fullmatch(r"\d*M", text.strip()):
        raise InputError(f"resample {text!r} could mean minutes or months. Write min or mo for the M.")
    spelling = re.sub(r"^([a-z]+)(\d+)$", r"\2\1", text.strip().lower())
    if parts := re.fullmatch(r"([1-9]\d{0,2})? ?([a-z]+?)s?", spelling):
        for unit, names in _UNITS.items():
            if parts[2] in names:
                return BarLength(int(parts[1] or 1), unit)
    raise InputError(f"resample cannot be {text!r}: give a bar's length, such as 15min, 4h, 1D, 1W or 1mo.")


def resample_bars(bars: pd.DataFrame, length: str, name: str) -> tuple[pd.DataFrame, dict[str, int]]:
    """Bars stamped at their start. The last is kept only if the finer bars reach its end."""
    target = parse_length(length)
    gaps = bars.index.to_series().diff().dropna()
    if gaps.empty:
        raise InputError(f"{name} has one bar, too few to resample. Give more prices.")
    step = gaps.quantile(0.25, interpolation="lower")  # weekends and missing bars only lengthen gaps
    ratio = target.duration / step
    if abs(ratio - 1) < (0.1 if target.unit == "M" else 1e-9):
        return bars, {}
    if ratio < 1 or (target.unit != "M" and ratio % 1):
        raise InputError(
            f"The bars of {name} are {_in_words(step)} long, so they cannot make bars of {length}. "
            "Resample to a whole multiple of that, or use finer prices."
        )
    starts, ends = target.bounds(bars.index.to_numpy())
    longer = bars.groupby(pd.DatetimeIndex(starts, name="time")).agg(
        {"Open": "first", "High": "max", "Low": "min", "Close": "last"}
    )
    if bars.index[-1] + step >= ends[-1]:
        return longer, {}
    if len(longer) == 1:
        raise InputError(f"{name} does not fill one bar of {length}. Resample to shorter bars.")
    return longer.iloc[:-1], {"unfinished last bar dropped": 1}


def _in_words(step: pd.Timedelta) -> str:
    seconds = step.total_seconds()
    for unit, word in ("D", "day"), ("h", "hour"), ("m", "minute"):
        if seconds % _SECONDS[unit] == 0:
            return f"{seconds / _SECONDS[unit]:g} {word}{'s' * (seconds != _SECONDS[unit])}"
    return f"{seconds:g} s"
