"""Joins today's prices to the bars that a log has seen, so that an export's first date may move."""

import dataclasses

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.clock import written
from gansignal.markets.history import OHLC, Prices, scaled
from gansignal.study.forward.keeping import whole_table

_SEAM_BARS = 5
_ENOUGH_TO_COMPARE = 20


def spliced(prices: Prices, seen: pd.DataFrame) -> Prices:
    """Today's bars as far as they reach, and those that were `seen` before and after them."""
    fresh = whole_table(prices)
    if fresh.index[0] > seen.index[-1]:
        raise InputError(
            f"{prices.name} begins at {written(fresh.index[0])}, after the log's last bar, "
            f"{written(seen.index[-1])}, so bars may be missing between them. Export more of them."
        )
    if fresh.index[0] > seen.index[0] and fresh.index[0] in seen.index:
        fresh = fresh.iloc[1:]  # cut off from its past, a first bar may be partial
    shared = fresh.index.intersection(seen.index)
    _require_same_market(fresh.loc[shared, "Close"], seen.loc[shared, "Close"], prices.name)
    if len(shared):  # a split or a dividend rescales all that went before
        seen = _rescaled(seen, fresh.loc[shared[:_SEAM_BARS]])
    if fresh.empty:
        table = seen
    else:
        table = pd.concat([seen[seen.index < fresh.index[0]], fresh, seen[seen.index > fresh.index[-1]]])
    extras = table.reindex(columns=fresh.columns).drop(columns=OHLC).set_axis(prices.extras.columns, axis=1)
    return dataclasses.replace(prices, bars=table[OHLC], extras=extras)


def _rescaled(seen: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    factor = (fresh["Close"] / seen.loc[fresh.index, "Close"]).median()
    adjustment = {"adjustment": seen.get("adjustment", 1.0) * factor} if "adjustment" in fresh else {}
    return scaled(seen, factor).assign(**adjustment)


def _require_same_market(fresh: pd.Series, seen: pd.Series, name: str) -> None:
    """Two feeds of one market differ by far less than it moves."""
    moves = np.log(seen).diff()
    if (
        len(seen) >= _ENOUGH_TO_COMPARE
        and (np.log(fresh).diff() - moves).abs().median() > moves.abs().mean() / 2
    ):
        raise InputError(
            f"The prices of {name} are not those that the log was kept on: most bars move otherwise. "
            "Check --data and --symbol, or give --log a new file."
        )
