"""How to repeat a result: its settings for --config, and its command."""

import dataclasses
import os
import shlex
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gansignal.markets.market import Market
from gansignal.settings import Settings
from gansignal.settings.group import Group, declared_fields

_PATHS = ("file", "data", "strategy", "cache_dir")
_INCIDENTAL = ("refresh", "jobs", "scheduler")  # they change how a result is reached, not what it is


def with_stand_ins(settings: Settings, market: Market, has_strategy: bool) -> Settings:
    """Prices or a strategy that came from Python get a file's name, so that no repeat runs without them."""
    if market.prices.source == "frame":
        settings = dataclasses.replace(settings, data="YOUR-PRICES.csv", source=None)
    if has_strategy and not settings.strategy:
        settings = dataclasses.replace(settings, strategy="YOUR-STRATEGY.py")
    return settings


def repeatable(settings: Group) -> dict[str, Any]:
    """The values that decide a result."""
    return {name: value for name, value in vars(settings).items() if name not in _INCIDENTAL}


def for_config(values: dict[str, Any]) -> dict[str, Any]:
    """As --config reads them, from any folder."""
    unused = () if values.get("source") == "yahoo" else ("cache_dir",)
    given = {name: value for name, value in values.items() if value is not None and name not in unused}
    return given | {name: str(Path(given[name]).expanduser().resolve()) for name in _PATHS if name in given}


def flag(name: str, value: Any) -> list[str]:
    spelled = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{spelled}" if value else f"--no-{spelled}"]
    return [f"--{spelled}", *map(str, value if isinstance(value, tuple) else [value])]


def flags(settings: Group, leaving_out: Collection[str] = ()) -> list[str]:
    """The words that set whatever is not at its default."""
    declared = declared_fields(type(settings))
    changed = {name: value for name, value in repeatable(settings).items() if value != declared[name].default}
    return [word for name, value in changed.items() if name not in leaving_out for word in flag(name, value)]


def command(name: str, *words: str) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["python", "-m", f"gansignal.{name}", *words])
