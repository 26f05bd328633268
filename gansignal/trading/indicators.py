"""A strategy's indicators: when they are ready, how much of them it sees, and whether they look ahead."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from backtesting._util import _Indicator

from gansignal.errors import InputError
from gansignal.user_code import first_bar_that_looks_ahead


def holders_of(strategy: Any) -> dict[str, Any]:
    """The attributes that hold indicators. The library overlooks those in a list, and shows their future."""
    attributes = vars(strategy).items()
    return {name: value for name, value in attributes if name != "_indicators" and _indicators_in(value)}


def up_to(holder: Any, length: int) -> Any:
    """An indicator, or a dict, list or tuple that holds some, with each cut to its first `length` bars."""
    if isinstance(holder, _Indicator):
        return holder[..., :length]
    if type(holder) is dict:
        return {key: up_to(item, length) for key, item in holder.items()}
    return type(holder)(up_to(item, length) for item in holder) if type(holder) in (list, tuple) else holder


def _indicators_in(holder: Any) -> list[Any]:
    if isinstance(holder, _Indicator):
        return [holder]
    items = holder.values() if type(holder) is dict else holder if type(holder) in (list, tuple) else ()
    return [indicator for item in items for indicator in _indicators_in(item)]


def first_ready_bar(strategy: Any) -> int:
    """The first bar by which every indicator has had a value. As in the library, empty ones do not count."""
    lines = [line for line in _indicators_in(holders_of(strategy)) if not line._opts["scatter"]]
    return max((int(pd.isna(np.asarray(line)).argmin(axis=-1).max()) for line in lines), default=0)


def has_empty_indicator(strategy: Any) -> bool:
    lines = (line for line in strategy._indicators if not line._opts["scatter"])
    return any(pd.isna(np.asarray(line)).all(axis=-1).any() for line in lines)


def refuse_look_ahead(strategy: Any, prepared_on: Callable[[int], Any], first: int) -> None:
    """`prepared_on(n)` is the same strategy after an init() that saw only the first n bars."""
    whole = _values(strategy)

    def compute(length: int) -> np.ndarray:
        try:
            values = _values(prepared_on(length))
        except Exception:  # a history too short for it shows nothing either way
            return whole[:, :length]
        if len(values) != len(whole):
            return whole[:, :length]
        # Many indicators give nothing at all until the history is as long as their window.
        return np.where(np.isnan(values).all(axis=1, keepdims=True), whole[:, :length], values)

    if (bar := first_bar_that_looks_ahead(compute, whole, first)) is not None:
        raise InputError(
            f"An indicator of {type(strategy).__name__} looks ahead: its value for "
            f"{strategy.data.index[bar]} changes when later bars are cut off. "
            "Compute each value from its own bar and earlier ones alone: "
            "no shift(-1), centred window, bfill, mean of all bars, or unseeded random numbers."
        )


def _values(strategy: Any) -> np.ndarray:
    """(lines, bars), of its indicators and its data, to which init() may add columns. Text counts as NaN."""
    lines = [np.atleast_2d(np.asarray(line)) for line in strategy._indicators]
    numeric = [pd.to_numeric(line.ravel(), errors="coerce").reshape(line.shape) for line in lines]
    columns = strategy.data.df.select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
    return np.concatenate([*numeric, columns.T], dtype=float)
