"""Which signal casts the votes."""

from collections.abc import Iterable
from dataclasses import dataclass

from gansignal.settings.declaration import setting
from gansignal.settings.group import declared_fields
from gansignal.settings.model import ModelSettings
from gansignal.settings.users_object import UsersObject


@dataclass(frozen=True, kw_only=True)
class SignalSettings(ModelSettings):
    """All that decides the votes. Each signal says which of these it reads."""

    title = "Signal"

    signal: str | UsersObject = setting(
        "gan", "What votes: gan, momentum, reversal, average, ridge, column, or a Python file of your own."
    )
    signal_bars: int | None = setting(
        None,
        "A plain rule's look-back; 1 for momentum and reversal, and 50 for average.",
        least=1,
        most=10**6,
    )


def unread_settings(reads: Iterable[str]) -> frozenset[str]:
    """Those of `SignalSettings` that a signal ignores, given the ones that it `reads`."""
    return frozenset(declared_fields(SignalSettings)).difference({"signal"}, reads)
