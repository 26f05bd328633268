"""The arguments that the functions have in common."""

from __future__ import annotations

import dataclasses
import os
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.settings import Settings

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Folder = str | os.PathLike[str] | None

DEFAULTS = Settings()


def with_signal(settings: Settings, signal: Any) -> Settings:
    """The settings, with the argument `signal` as theirs."""
    if not isinstance(settings, Settings):
        raise InputError(f"settings must be a gansignal.Settings, not {type(settings).__name__}.")
    if signal is None:
        return settings
    if settings.signal != Settings.signal:
        raise InputError(f"Both a signal and the settings' {settings.signal} are given: keep one.")
    return dataclasses.replace(settings, signal=signal)


def chosen_strategy(given: type[VoteStrategy] | None, settings: Settings) -> type[VoteStrategy] | None:
    from gansignal.trading.strategy_file import load_strategy

    if given and settings.strategy:
        raise InputError(f"Both {given.__name__} and the settings' {settings.strategy} are given: keep one.")
    return load_strategy(settings.strategy) if settings.strategy else given
