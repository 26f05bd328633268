"""From the settings of a backtest or a sweep to those of today's vote, and to its command."""

import dataclasses
import datetime

from gansignal.markets.sources import period_of
from gansignal.reporting import repeating
from gansignal.settings import Settings

_BEFORE_ANY_SOURCE = datetime.date(1900, 1, 1)


def without_end(settings: Settings) -> Settings:
    """The same period, run on to the latest bar. Its start must stay, since the weights depend on it."""
    endless = dataclasses.replace(settings, end=None)
    source = "file" if settings.data else settings.source or "ecb"
    (start, _), (default_start, _) = (period_of(source, period, True) for period in (settings, endless))
    return endless if start == default_start else dataclasses.replace(endless, start=_BEFORE_ANY_SOURCE)


def vote_command(settings: Settings) -> str:
    refresh = ["--refresh"] if settings.source == "yahoo" else []
    return repeating.command("vote", *repeating.flags(without_end(settings)), *refresh)
