"""Each bar's vote and order. The answer, the log and the Expert Advisor's file all come from this table."""

import dataclasses
import math
import re
from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from gansignal.markets.history import Prices
from gansignal.signals import Votes
from gansignal.trading.traded import Traded

_TIMEFRAME_ONWARDS = re.compile(r"_(?:[MHDW]\d+|MN1?|Daily|Weekly|Monthly)(?:_.*)?$")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Order:
    """What to do at the next open. Units are negative for a short, and None means that there is none."""

    bar: pd.Timestamp  # that it is for
    action: str  # open, close, reverse or hold; a user's strategy may also add or reduce
    side: str  # of the position after it: long, short or flat
    units: float  # of that position
    lots: float | None
    stop: float | None  # prices
    target: float | None
    held: float  # before it
    stopped_out: bool  # whether a stop or a target closed a trade in the latest bar
    pending_kind: str | None  # of a strategy's entry that waits for a price: limit or stop
    pending_units: float
    pending_price: float | None
    dropped: str | None  # why an entry is left out: margin, size or spread

    @classmethod
    def of(cls, row: pd.Series, bar: pd.Timestamp) -> Self:
        values: dict[str, Any] = {name: None if pd.isna(row[name]) else row[name] for name in ORDER_COLUMNS}
        values |= {name: _whole_if_it_is(row[name]) for name in ("units", "held", "pending_units")}
        values["stopped_out"] = bool(row["stopped_out"])
        return cls(bar=bar, **values)


ORDER_COLUMNS = tuple(field.name for field in dataclasses.fields(Order) if field.name != "bar")


def vote_table(votes: Votes, traded: Traded) -> pd.DataFrame:
    """By the bar at whose close they are known: `close`, `vote`, the signal's columns and the order's."""
    cast = {"close": traded.market.bars["Close"], "vote": votes.vote.astype(int), **votes.columns}
    return pd.concat([pd.DataFrame(cast), traded.orders], axis=1)


def plain_symbols(histories: Sequence[Prices]) -> list[str]:
    """A name for each market that is safe in a path, and stays when an export's name changes its dates."""
    symbols: list[str] = []
    for prices in histories:
        name = _TIMEFRAME_ONWARDS.sub("", prices.symbol or prices.name)
        name = re.sub(r"[^\w.#-]+", "_", name)[:60].strip("_.-") or "prices"
        taken = {symbol.lower() for symbol in symbols}
        numbered = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
        symbols.append(next(symbol for symbol in numbered if symbol.lower() not in taken))
    return symbols


def _whole_if_it_is(units: float) -> float:
    return int(units) if units == math.floor(units) else float(units)
