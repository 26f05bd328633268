"""From the settings of a backtest or a sweep to those of today's vote, and to its command."""

import dataclasses
import datetime

from gansignal.markets.opening import DEFAULT_START
from gansignal.reporting import repeating
from gansignal.settings import Settings

_BEFORE_ANY_SOURCE = datetime.date(1900, 1, 1)


def without_end(settings: Settings) -> Settings:
    """The same period, run on to the latest bar. Its start must stay, since the weights depend on it."""
    ends_early = settings.end is not None and settings.end < DEFAULT_START
    from_first_bar = ends_early and settings.start is None and settings.data is None
    return dataclasses.replace(
        settings, end=None, start=_BEFORE_ANY_SOURCE if from_first_bar else settings.start
    )


def vote_command(settings: Settings) -> str:
    refresh = ["--refresh"] if settings.source == "yahoo" else []
    return repeating.command("vote", *repeating.flags(without_end(settings)), *refresh)
