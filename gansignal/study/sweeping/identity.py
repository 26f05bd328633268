"""What makes two sweeps the same, and when one may carry on in the other's folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gansignal.compiler import source_digest
from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.settings import SignalSettings, TradingSettings
from gansignal.settings.group import declared_fields
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.packing import digest
from gansignal.trading.strategy_file import fingerprint

Identity = dict[str, Any]
"""Plain JSON, under names that a message can give."""

_VERSION = "the version of the engine"
_MAY_GROW = ("the seeds", "the prices", "the period")


def market_digest(market: Market) -> str:
    """Of all that a signal can see, and the instrument's name."""
    prices = market.prices
    extras = pd.util.hash_pandas_object(prices.extras).to_numpy()
    return digest(prices.checksum, extras, list(map(str, prices.extras)), prices.symbol, market.first)


def identity_of(markets: Sequence[Market], grid: Grid, strategy: type | None) -> Identity:
    names = [*declared_fields(SignalSettings), *declared_fields(TradingSettings), "account"]
    left_out = grid.unread | {"seed", *grid.axes}
    identity = {
        name: value for name, value in grid.base.in_force().items() if name in names and name not in left_out
    } | {
        "the varied settings": list(grid.axes.items()),
        "the sample": digest(grid.points),
        "the seeds": grid.seeds,
        "the prices": [market_digest(market) for market in markets],
        "the period": [[str(market.times[0]), str(market.times[-1])] for market in markets],
        "the strategy": strategy and fingerprint(strategy),
        _VERSION: source_digest(),
    }
    return json.loads(json.dumps(identity, default=str))


def require_continuation(saved: Identity, wanted: Identity, folder: Path) -> None:
    """The same sweep may carry on, with more seeds or markets too. Any other would replace its report."""
    if saved.get(_VERSION) != wanted[_VERSION]:
        raise InputError(
            f"{folder} holds a sweep by another version of gansignal, whose results cannot be mixed with "
            "this one's. It is left as it was: finish it with that version, or start again in another --out."
        )

    def agrees(name: str) -> bool:
        if name in _MAY_GROW:
            return set(map(str, saved[name])) <= set(map(str, wanted[name]))
        return saved.get(name) == wanted.get(name)

    if differing := [name for name in wanted | saved if not agrees(name)]:
        raise InputError(
            f"{folder} holds a sweep that differs from this one in {', '.join(differing)}. "
            "It is left as it was: choose another --out."
        )
