"""What has changed since a log's rows were written. Settings must not, and prices are reported."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.hours import TradingHours
from gansignal.markets.prices import OHLC, Prices
from gansignal.settings import Settings
from gansignal.settings.group import declared_fields
from gansignal.settings.signal import unread_settings
from gansignal.settings.users_object import UsersObject
from gansignal.study.forward.log import MarketLog
from gansignal.study.forward.state import bars_with_extras
from gansignal.study.next_vote import VotePlan
from gansignal.wording import written

# These say where today's prices are and how to read them. The prices themselves are compared instead.
_MAY_CHANGE = {
    *("data", "source", "symbol", "end", "cache_dir", "refresh"),
    *("columns", "date_format", "encoding", "timezone", "allow_jumps"),
}
_SUBJECTS = {"markets": "the markets are", "pair": "the symbol is", "timeframe": "the bars are"}
_SAME = 1e-6  # closer figures differ only by rounding


def deciding_settings(
    plan: VotePlan, prices: Prices, symbols: Sequence[str], grace: float | None
) -> dict[str, Any]:
    """All that decides a row, as JSON holds it. Defaults are there too, since a version may change them."""
    settings, signal, strategy = plan.settings, plan.signal, plan.strategy
    idle = unread_settings(signal.reads)
    idle |= _MAY_CHANGE | (set() if settings.resample else {"day_start"})
    values = {name: value for name, value in settings.in_force().items() if name not in idle}
    values |= {
        "signal": _by_content(str(settings.signal)),
        "strategy": _by_content(settings.strategy) if settings.strategy else strategy and strategy.__name__,
        "rates": [f"{rate:.9g}" for rate in signal.rates]
        if isinstance(settings.schedule, UsersObject)
        else None,
        "grace": grace,
        "markets": " ".join(sorted(symbols)) if len(symbols) > 1 else "one",
        "pair": prices.symbol if prices.currency else "unknown",
        "timeframe": TradingHours(prices.bars.index).timeframe,
    }
    return _as_json(values)


def require_same_settings(logged: dict[str, Any], current: dict[str, Any], log: Path) -> None:
    """A setting that is newer than the log counts as having had its default."""
    defaults = {name: declared.default for name, declared in declared_fields(Settings).items()}
    earlier = _as_json(defaults) | logged
    changed = [name for name, value in current.items() if earlier.get(name) != value]
    if changed:
        changes = "; ".join(
            f"{_SUBJECTS.get(name, f'{name} is')} {_shown(current[name])}, not {_shown(earlier.get(name))}"
            for name in changed[:3]
        )
        raise InputError(
            f"{log} was begun with other settings: {changes}. A record holds one setting only, so put that "
            "back, or give --log a new file."
        )


def _by_content(name: str) -> str:
    """A user's file may move, but not change."""
    if not name.lower().endswith(".py"):
        return name
    lines = Path(name).read_bytes().splitlines()
    return f"the file with digest {hashlib.sha256(b'|'.join(lines)).hexdigest()[:12]}"


def _as_json(values: dict[str, Any]) -> dict[str, Any]:
    plain = {name: str(value) if isinstance(value, UsersObject) else value for name, value in values.items()}
    return msgspec.json.decode(msgspec.json.encode(plain))


def _shown(value: Any) -> str:
    return "unset" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def as_quoted(table: pd.DataFrame) -> pd.DataFrame:
    """The bars of a `bars_with_extras`, as they were before any later split or dividend."""
    return table[OHLC].div(table.get("adjustment", 1.0), axis=0)


def revision_notes(prices: Prices, seen: pd.DataFrame | None, logged: MarketLog) -> list[str]:
    """A bar is revised if it is quoted otherwise than when it was `seen` or logged, or has gone or come."""
    quoted = as_quoted(bars_with_extras(prices))
    revised = _differing(logged.rows[["close"]], quoted[["Close"]].reindex(logged.rows.index))
    if seen is not None:
        then, now = as_quoted(seen).loc[quoted.index[0] :], quoted.loc[seen.index[0] : seen.index[-1]]
        revised = revised.union(_differing(*then.align(now)))
    if revised.empty:
        return []
    return [
        f"Revised prices: {_which_bars(revised)} changed since first seen. The log's rows stand, and new "
        "votes rest on the revised prices."
    ]


def vote_notes(today: pd.DataFrame, logged: MarketLog) -> list[str]:
    """`today` has the votes that today's prices and code give, by time."""
    times = logged.rows.index.intersection(today.index)
    changed = _differing(logged.rows.loc[times, ["vote"]], today.loc[times, ["vote"]])
    if changed.empty:
        return []
    return [f"A backtest would now vote otherwise on {_which_bars(changed)} of the log."]


def lost_history_notes(
    prices: Prices, today: pd.DataFrame, logged: MarketLog, folder: Path, just_lost: bool
) -> list[str]:
    """Without its first bars a signal may vote otherwise. If they were `just_lost`, that is refused."""
    wanted, present = pd.Timestamp(logged.setup.history_from), prices.bars.index[0]
    if present <= wanted:
        return []
    names = today.columns.intersection(logged.rows.columns)
    if just_lost and len(_differing(logged.rows[names], today[names].reindex(logged.rows.index))):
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


def _which_bars(times: pd.DatetimeIndex) -> str:
    if len(times) == 1:
        return f"the bar of {written(times[0])}"
    return f"{len(times):,} bars from {written(times[0])} on"
