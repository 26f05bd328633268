"""Phrases that messages and reports share."""

import os
from collections.abc import Callable, Iterable, Mapping


def some_of(names: Iterable[str], most: int) -> str:
    """As in "a, b and 7 more". A single name past `most` is shown, since counting it would be no shorter."""
    listed = list(names)
    more = len(listed) - most
    return ", ".join(listed) if more <= 1 else f"{', '.join(listed[:most])} and {more:,} more"


def counted(count: int, noun: str) -> str:
    """As in "1 bar" and "1,200 bars"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def written(time: object) -> str:
    """For a message: a day alone, or with its time."""
    return str(time).removesuffix(" 00:00:00")


def printable(name: str | os.PathLike[str]) -> str:
    """A file's name need not be UTF-8, but what we print and write must be."""
    return os.fspath(name).encode(errors="replace").decode()


def said_once(
    notes: Mapping[str, Iterable[str]],
    heading: Callable[[list[str]], str] = lambda names: f"{some_of(names, 4)}:",
) -> list[str]:
    """From each name's notes, each different note: after the names that have it, unless all do."""
    holders: dict[str, list[str]] = {}
    for name, its_notes in notes.items():
        for note in its_notes:
            holders.setdefault(note, []).append(name)
    return [
        note if len(names) == len(notes) else f"{heading(names)} {note}" for note, names in holders.items()
    ]
