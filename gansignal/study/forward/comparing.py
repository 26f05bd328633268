"""What has changed since a log's rows were written."""

from pathlib import Path

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.clock import written
from gansignal.markets.history import OHLC, Prices
from gansignal.study.forward.keeping import whole_table
from gansignal.study.forward.log import Logged

_SAME = 1e-6  # closer figures differ only by rounding


def as_quoted(table: pd.DataFrame) -> pd.DataFrame:
    """The bars of a `whole_table`, as they were before any later split or dividend."""
    return table[OHLC].div(table.get("adjustment", 1.0), axis=0)


def revision_notes(prices: Prices, seen: pd.DataFrame | None, logged: Logged) -> list[str]:
    """A bar is revised if it is quoted otherwise than when it was `seen` or logged, or has gone or come."""
    quoted = as_quoted(whole_table(prices))
    revised = _differing(logged.rows[["close"]], quoted[["Close"]].reindex(logged.rows.index))
    if seen is not None:
        then, now = as_quoted(seen).loc[quoted.index[0] :], quoted.loc[seen.index[0] : seen.index[-1]]
        revised = revised.union(_differing(*then.align(now)))
    if revised.empty:
        return []
    return [
        f"Revised prices: {_counted(revised)} changed since first seen. The log's rows stand, and new votes "
        "rest on the revised prices."
    ]


def vote_notes(cast: pd.DataFrame, logged: Logged) -> list[str]:
    """`cast` is what today's prices and code give."""
    times = logged.rows.index.intersection(cast.index)
    changed = _differing(logged.rows.loc[times, ["vote"]], cast.loc[times, ["vote"]])
    return [f"A backtest would now vote otherwise on {_counted(changed)} of the log."] if len(changed) else []


def lost_history_notes(
    prices: Prices, cast: pd.DataFrame, logged: Logged, folder: Path, just_lost: bool
) -> list[str]:
    """Without its first bars a signal is another one, unless it still gives every row of the log."""
    wanted, present = pd.Timestamp(logged.setup.history_from), prices.bars.index[0]
    if present <= wanted:
        return []
    names = cast.columns.intersection(logged.rows.columns)
    if just_lost and len(_differing(logged.rows[names], cast[names].reindex(logged.rows.index))):
        raise InputError(
            f"The bars kept in {folder} are lost, and {prices.name} begins too late to give the log's votes "
            f"again. Export it once from {written(wanted)}, put that folder back, or give --log a new file."
        )
    return [
        f"The bars from {written(wanted)} up to {written(present)} are lost. The rest gave the log's rows "
        "again, but export them once to be sure of later votes."
    ]


def _differing(then: pd.DataFrame, now: pd.DataFrame) -> pd.DatetimeIndex:
    return then.index[~np.isclose(then, now, rtol=_SAME, atol=0, equal_nan=True).all(axis=1)]


def _counted(times: pd.DatetimeIndex) -> str:
    if len(times) == 1:
        return f"the bar of {written(times[0])}"
    return f"{len(times):,} bars from {written(times[0])} on"
