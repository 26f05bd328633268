"""A backtester for GAN-driven trading signals. Each name is imported at its first use, so this is quick."""

import importlib
from typing import TYPE_CHECKING, Any

from gansignal.version import __version__

if TYPE_CHECKING:
    from gansignal.api import compute_votes, next_vote, run_backtest, run_fit, run_sweep, write_report
    from gansignal.errors import InputError
    from gansignal.markets import load_prices
    from gansignal.settings import FitSettings, Settings
    from gansignal.trading.strategy import VoteStrategy

__all__ = [
    "FitSettings",
    "InputError",
    "Settings",
    "VoteStrategy",
    "__version__",
    "compute_votes",
    "load_prices",
    "next_vote",
    "run_backtest",
    "run_fit",
    "run_sweep",
    "write_report",
]

_HOMES = {
    "FitSettings": "settings",
    "InputError": "errors",
    "Settings": "settings",
    "VoteStrategy": "trading.strategy",
    "load_prices": "markets",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gansignal' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gansignal.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
