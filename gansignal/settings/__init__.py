"""Every setting, declared once with its help and its valid range."""

from gansignal.settings.data import DataSettings

__all__ = ["DataSettings"]
