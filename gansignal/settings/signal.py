"""Which signal casts the votes."""

from dataclasses import dataclass

from gansignal.settings.declaration import setting
from gansignal.settings.model import ModelSettings
from gansignal.settings.own import Own


@dataclass(frozen=True, kw_only=True)
class SignalSettings(ModelSettings):
    """All that decides the votes. Each signal says which of these it reads."""

    title = "Signal"

    signal: str | Own = setting(
        "gan", "What votes: gan, momentum, reversal, average, ridge, column, or a Python file of your own."
    )
    signal_bars: int | None = setting(
        None,
        "A plain rule's look-back; 1 for momentum and reversal, and 50 for average.",
        least=1,
        most=10**6,
    )
