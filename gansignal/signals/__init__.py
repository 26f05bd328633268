"""A Market -> Votes: the GAN and its veto, the plain rules, and a user's own."""

import importlib
import pkgutil

from gansignal.signals.choosing import signal_for
from gansignal.signals.signal import SIGNALS, Signal, cast_votes, in_batches
from gansignal.signals.votes import Votes

__all__ = ["SIGNALS", "Signal", "Votes", "cast_votes", "in_batches", "signal_for"]

for _module in pkgutil.iter_modules(__path__):  # so that a new signal's file needs no mention elsewhere
    importlib.import_module(f"{__name__}.{_module.name}")
