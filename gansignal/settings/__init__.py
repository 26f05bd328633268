"""Every setting, declared once with its help and its valid range."""

from dataclasses import dataclass

from gansignal.settings.data import DataSettings
from gansignal.settings.declaration import setting
from gansignal.settings.fit import FitSettings
from gansignal.settings.model import ModelSettings
from gansignal.settings.signal import SignalSettings
from gansignal.settings.sweep import SweepSettings
from gansignal.settings.trading import AccountSettings, TradingSettings

__all__ = [
    "DataSettings",
    "FitSettings",
    "ModelSettings",
    "Settings",
    "SignalSettings",
    "SweepSettings",
    "TradingSettings",
]


@dataclass(frozen=True, kw_only=True)
class Settings(AccountSettings, TradingSettings, SignalSettings, DataSettings):
    """All that decides a backtest."""

    title = "Trading"

    strategy: str | None = setting(None, "A Python file with your own subclass of VoteStrategy.")
