"""The settings that a log is held to."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gansignal.errors import InputError
from gansignal.markets.history import Prices
from gansignal.markets.hours import TradingHours
from gansignal.settings import Settings, SignalSettings
from gansignal.settings.group import declared_fields
from gansignal.settings.own import Own
from gansignal.study.next_vote import Voter

# These say where today's prices are and how to read them. The prices themselves are compared instead.
_FREE = {
    *("data", "source", "symbol", "end", "cache_dir", "refresh"),
    *("columns", "date_format", "encoding", "timezone", "allow_jumps"),
}
_SUBJECTS = {"markets": "the markets are", "pair": "the symbol is", "timeframe": "the bars are"}


def deciding(voter: Voter, prices: Prices, symbols: Sequence[str], grace: float | None) -> dict[str, Any]:
    """All that decides a row, as JSON holds it. Defaults are there too, since a version may change them."""
    settings, signal, strategy = voter.settings, voter.signal, voter.strategy
    idle = declared_fields(SignalSettings).keys() - {"signal", *signal.reads}
    idle |= _FREE | (set() if settings.resample else {"day_start"})
    values = {name: value for name, value in settings.in_force().items() if name not in idle}
    values |= {
        "signal": _by_content(str(settings.signal)),
        "strategy": _by_content(settings.strategy) if settings.strategy else strategy and strategy.__name__,
        "rates": [f"{rate:.9g}" for rate in signal.rates] if isinstance(settings.schedule, Own) else None,
        "grace": grace,
        "markets": " ".join(sorted(symbols)) if len(symbols) > 1 else "one",
        "pair": prices.symbol if prices.currency else "unknown",
        "timeframe": TradingHours(prices.bars.index).timeframe,
    }
    return _as_json(values)


def require_same(logged: dict[str, Any], current: dict[str, Any], log: Path) -> None:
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
    plain = {name: str(value) if isinstance(value, Own) else value for name, value in values.items()}
    return msgspec.json.decode(msgspec.json.encode(plain))


def _shown(value: Any) -> str:
    return "unset" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
