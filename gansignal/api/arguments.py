"""The arguments that the functions have in common."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.settings import Settings
from gansignal.settings.reading import from_home

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Folder = str | os.PathLike[str] | None

DEFAULTS = Settings()


def require_kind(name: str, value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"{name} must be a {wanted}, not {type(value).__name__}.")


def folder_of(out: Folder) -> Path | None:
    if out is None:
        return None
    require_kind("out", out, str, os.PathLike)
    return Path(from_home(os.fspath(out)))


def with_signal(settings: Settings, signal: Any) -> Settings:
    """The settings, with the argument `signal` as theirs."""
    require_kind("settings", settings, Settings)
    if signal is None:
        return settings
    if settings.signal != Settings.signal:
        raise InputError(f"Both a signal and the settings' {settings.signal} are given: keep one.")
    return dataclasses.replace(settings, signal=signal)


def chosen_strategy(given: type[VoteStrategy] | None, settings: Settings) -> type[VoteStrategy] | None:
    from gansignal.trading.strategy_file import load_strategy

    if given is not None:
        from gansignal.trading.strategy import VoteStrategy

        if not (isinstance(given, type) and issubclass(given, VoteStrategy)):
            raise InputError(
                f"strategy must be a subclass of gansignal.VoteStrategy, not {given!r}. "
                "Name a file as Settings(strategy=...)."
            )
    if given and settings.strategy:
        raise InputError(f"Both {given.__name__} and the settings' {settings.strategy} are given: keep one.")
    return load_strategy(settings.strategy) if settings.strategy else given
