"""From the setting `signal` to a Signal."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gansignal.errors import InputError
from gansignal.settings import Settings
from gansignal.settings.own import Own
from gansignal.signals.estimator import Estimator, is_estimator
from gansignal.signals.given import Function, Ready
from gansignal.signals.inputs import Sampling
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.user_code import MODULE, run_file

_NAMES_IN_A_FILE = ("signal", "votes")


def signal_for(settings: Settings) -> Signal:
    chosen = settings.signal
    if isinstance(chosen, Own):
        return _users_signal(chosen, None, settings)
    if chosen.lower().endswith(".py"):
        return _users_signal(Own(_defined_in(chosen), Path(chosen).stem), chosen, settings)
    name = chosen.strip().lower().replace("_", "-")
    if name not in SIGNALS:
        raise InputError(
            f"signal cannot be {chosen!r}: it must be one of {', '.join(SIGNALS)}, or a file ending in .py."
        )
    return SIGNALS[name](settings)


def _users_signal(source: Own, path: str | None, settings: Settings) -> Signal:
    facts: dict[str, Any] = {"label": source.name, "origin": path or source, "source": source.value}
    if is_estimator(source.value):
        return Estimator(**facts, sampling=Sampling.of(settings))
    if isinstance(source.value, pd.Series | pd.DataFrame | Mapping):
        return Ready(**facts)
    if callable(source.value):
        return Function(**facts)
    raise InputError(
        f"signal cannot be of type {type(source.value).__name__}: it must be a name, a Series of votes, "
        "a function from bars to votes, or an estimator with fit and predict."
    )


def _defined_in(path: str) -> Any:
    """What the file calls `signal`, or else its only public function or estimator."""
    names = run_file(path, "signal")
    for name in _NAMES_IN_A_FILE:
        if name in names and not inspect.ismodule(names[name]):
            return names[name]
    defined = {
        name: value
        for name, value in names.items()
        if not name.startswith("_")
        and (value.__module__ == MODULE if inspect.isroutine(value) or inspect.isclass(value) else True)
        and (inspect.isfunction(value) or is_estimator(value))
    }
    if len(defined) != 1:
        raise InputError(
            f"{path} must define one function from bars to votes, or one estimator; it has "
            f"{', '.join(defined) or 'none'}. Name the one that votes `signal`."
        )
    return defined.popitem()[1]
