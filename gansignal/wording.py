"""Phrases that messages and reports share."""

import os
from collections.abc import Iterable


def some_of(names: Iterable[str], most: int) -> str:
    """As in "a, b and 7 more". A single name past `most` is shown, since counting it would be no shorter."""
    listed = list(names)
    more = len(listed) - most
    return ", ".join(listed) if more <= 1 else f"{', '.join(listed[:most])} and {more:,} more"


def counted(count: int, noun: str) -> str:
    """As in "1 bar" and "1,200 bars"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(name: str | os.PathLike[str]) -> str:
    """A file's name need not be UTF-8, but what we print and write must be."""
    return os.fspath(name).encode(errors="replace").decode()
