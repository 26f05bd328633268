"""From the setting `signal` to a Signal."""

from gansignal.errors import InputError
from gansignal.settings import Settings
from gansignal.signals.signal import SIGNALS, Signal


def signal_for(settings: Settings) -> Signal:
    if settings.signal not in SIGNALS:
        raise InputError(f"signal cannot be {settings.signal!r}: it must be one of {', '.join(SIGNALS)}.")
    return SIGNALS[settings.signal](settings)
