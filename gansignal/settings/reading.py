"""Reads a value, as people write it, into a setting's type and range."""

import contextlib
import datetime
import os
from collections.abc import Iterable, Mapping
from dataclasses import Field
from pathlib import Path
from typing import Any, get_args

import msgspec

from gansignal.errors import InputError
from gansignal.settings.declaration import (
    Axes,
    declaration,
    takes_one_or_several,
    takes_several,
    valid_values,
)
from gansignal.settings.users_object import UsersObject, is_users_object

_TABLE_SUFFIXES = (".csv", ".txt", ".xlsx")


def checked(declared: Field[Any], given: Any) -> Any:
    """`given`, which may be text, as the setting's type and within its range."""
    if declared.type == Axes | None:
        return given if given is None else _axes(given)
    if UsersObject in get_args(declared.type) and not isinstance(given, str | os.PathLike | None):
        return UsersObject.of(given)
    if takes_one_or_several(declared) and given is not None:
        names = tuple(_checked_as(str, declared, item) for item in _listed_names(given))
        if not names:
            raise InputError(f"{declared.name} is empty: name one or more.")
        return names[0] if len(names) == 1 else names
    if not takes_several(declared):
        return _checked_as(declared.type, declared, given)
    if (items := listed(given)) or declared.default == ():
        return tuple(_checked_as(get_args(declared.type)[0], declared, item) for item in items)
    raise InputError(f"{declared.name} is empty: it must be {valid_values(declared)}.")


def listed(given: Any) -> list[Any]:
    """The items of a value, of a collection, or of text with commas."""
    if isinstance(given, str):
        return [item.strip() for item in given.split(",") if item.strip()]
    if isinstance(given, Iterable) and not is_users_object(given):
        return [item for part in given for item in listed(part)]
    return [given]


def _listed_names(given: Any) -> list[Any]:
    """Like `listed`, but a comma or a space may be part of a path."""
    if isinstance(given, list | tuple):
        return [item for part in given for item in _listed_names(part)]
    if not isinstance(given, str) or "," not in given or os.path.exists(from_home(given)):  # noqa: PTH110
        return [given]
    parts = listed(given)
    is_one_file = Path(given).suffix.lower() in _TABLE_SUFFIXES and not Path(parts[0]).suffix
    return [given] if is_one_file else parts


def from_home(text: str) -> str:
    """~ and ~/x, but not Excel's ~$book.xlsx."""
    return os.path.expanduser(text) if text[:2] in ("~", "~/", "~\\") else text  # noqa: PTH111


def _axes(given: Any) -> Axes:
    """Each setting's values, unchecked, from a mapping or from words such as lr=0.01,0.02."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [str(word).partition("=")[::2] for word in (given if isinstance(given, list) else [given])]
    axes: Axes = {}
    for name, values in pairs:
        axes.setdefault(key_of(name), []).extend(listed(values))
    return axes


def key_of(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _checked_as(kind: Any, declared: Field[Any], given: Any) -> Any:
    value = os.fspath(given) if isinstance(given, os.PathLike) else given
    kind = str if UsersObject in get_args(kind) else kind
    if isinstance(value, datetime.datetime):
        value = value.date()
    elif kind is str and type(value) is int and not declaration(declared).choices:  # a column named 2019
        value = str(value)
    elif hasattr(value, "tolist"):  # from NumPy
        value = value.tolist()
    elif isinstance(value, str) and datetime.date in get_args(kind) and (day := _as_day(value)):
        value = day
    elif isinstance(value, str) and str not in (kind, *get_args(kind)):
        with contextlib.suppress(ValueError):
            value = float(value)  # reads .5 and 1_000, which JSON's grammar does not
            value = int(value) if value.is_integer() else value
    elif isinstance(value, str) and (choices := declaration(declared).choices):
        spellings = {choice.replace("_", "-"): choice for choice in choices}
        value = int(value) if value.isdecimal() else spellings.get(value.lower().replace("_", "-"), value)
    elif isinstance(value, str):
        value = from_home(value)
    with contextlib.suppress(msgspec.ValidationError):
        value = msgspec.convert(value, kind, strict=False)
        if declaration(declared).admits(value):
            return value
    raise InputError(f"{declared.name} cannot be {given!r}: it must be {valid_values(declared)}.")


def _as_day(text: str) -> datetime.date | None:
    """The day that `text` names beyond doubt. Points mean day first, as in price files."""
    from dateutil import parser

    orders = [False] if text[:4].isdecimal() else [True] if "." in text else [False, True]
    fillers = [datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)]  # for what the text leaves out
    with contextlib.suppress(ValueError, OverflowError):
        days = {
            parser.parse(text, default=filler, dayfirst=order).date()
            for filler in fillers
            for order in orders
        }
        if len(days) == 1:
            return days.pop()
    return None
