"""How to repeat a result, by its settings for --config or by its command, and how to get today's vote."""

import dataclasses
import datetime
import os
import shlex
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gansignal.markets.market import Market
from gansignal.markets.sources import period_of
from gansignal.settings import Settings
from gansignal.settings.config_file import ANCHOR, relative_to, with_paths
from gansignal.settings.group import Group, declared_fields
from gansignal.settings.inputs import INPUT_KINDS
from gansignal.settings.signal import unread_settings
from gansignal.settings.users_object import UsersObject

_STAND_INS = {"signal": "YOUR-SIGNAL.py", "schedule": "YOUR-SCHEDULE"}
_INCIDENTAL = ("refresh", "jobs", "scheduler")  # they change how a result is reached, not what it is
_BEFORE_ANY_SOURCE = datetime.date(1900, 1, 1)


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


def applicable(values: dict[str, Any], reads: Collection[str]) -> dict[str, Any]:
    """Of the signals' settings, only those that this signal `reads`."""
    ignored = unread_settings(reads)
    return {name: value for name, value in values.items() if name not in ignored}


def as_shown(values: dict[str, Any]) -> dict[str, Any]:
    """With the defaults that come with the inputs, which a settings file leaves to follow --inputs."""
    defaults = INPUT_KINDS[values["inputs"]].defaults if "inputs" in values else {}
    return {name: defaults.get(name) if value is None else value for name, value in values.items()}


def for_config(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """As --config reads them from a file in `folder`, wherever that is moved with its data."""
    unused = () if values.get("source") == "yahoo" else ("cache_dir",)
    given = {name: value for name, value in values.items() if value is not None and name not in unused}
    anchored = with_paths(given, lambda path: relative_to(folder, path))
    return (ANCHOR if with_paths(given, lambda path: "") != given else {}) | _as_text(anchored)


def _as_text(value: Any, name: str = "") -> Any:
    """An object from Python becomes a name to fill in, so that no repeat runs without it."""
    if isinstance(value, dict):
        return {key: _as_text(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item, name) for item in value]
    return _STAND_INS[name] if isinstance(value, UsersObject) else value


def flag(name: str, value: Any) -> list[str]:
    spelled = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{spelled}" if value else f"--no-{spelled}"]
    return [f"--{spelled}", *map(str, _as_text(value if isinstance(value, tuple) else [value], name))]


def flags(settings: Group, leaving_out: Collection[str] = ()) -> list[str]:
    """The words that set whatever is not at its default."""
    declared = declared_fields(type(settings))
    changed = {name: value for name, value in repeatable(settings).items() if value != declared[name].default}
    return [word for name, value in changed.items() if name not in leaving_out for word in flag(name, value)]


def command(name: str, *words: str) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["python", "-m", f"gansignal.{name}", *words])


def without_end(settings: Settings) -> Settings:
    """The same period, run on to the latest bar. Its start must stay, since the weights depend on it."""
    endless = dataclasses.replace(settings, end=None)
    before, after = (period_of(each.source_name, each, to_latest=True) for each in (settings, endless))
    return endless if before.start == after.start else dataclasses.replace(endless, start=_BEFORE_ANY_SOURCE)


def vote_command(settings: Settings) -> str:
    refresh = ["--refresh"] if settings.source == "yahoo" else []
    return command("vote", *flags(without_end(settings)), *refresh)
