"""A Market -> Votes: the GAN and its veto, the plain rules, and a user's own."""

import importlib
import pkgutil

from gansignal.errors import InputError
from gansignal.settings import Settings
from gansignal.settings.users_object import UsersObject
from gansignal.signals.signal import SIGNALS, Signal, cast_votes, in_batches
from gansignal.signals.users import defined_in, users_signal
from gansignal.signals.votes import Votes

__all__ = ["SIGNALS", "Signal", "Votes", "cast_votes", "in_batches", "signal_for"]

for _module in pkgutil.iter_modules(__path__):  # so that a new signal's file needs no mention elsewhere
    importlib.import_module(f"{__name__}.{_module.name}")


def signal_for(settings: Settings) -> Signal:
    chosen = settings.signal
    if isinstance(chosen, UsersObject):
        return users_signal(chosen, settings)
    if chosen.lower().endswith(".py"):
        return users_signal(defined_in(chosen), settings, path=chosen)
    name = chosen.strip().lower().replace("_", "-")
    if name not in SIGNALS:
        raise InputError(
            f"signal cannot be {chosen!r}: it must be one of {', '.join(SIGNALS)}, or a file ending in .py."
        )
    return SIGNALS[name](settings)
