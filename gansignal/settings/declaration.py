"""How a setting is declared and checked. Flags, TOML keys, sweep axes and the reference derive from it."""

import datetime
import difflib
import functools
import math
import os
from collections.abc import Collection
from dataclasses import Field, dataclass, field, fields
from typing import Any, NamedTuple, Self, get_args

import msgspec

from gansignal.errors import InputError

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    datetime.date: "a date such as 2023-01-31",
}


class Declaration(NamedTuple):
    help: str
    choices: Collection[str] = ()
    above: float | None = None
    least: float | None = None
    most: float | None = None

    def admits(self, value: Any) -> bool:
        if isinstance(value, str):
            return not self.choices or value in self.choices
        if not isinstance(value, int | float):
            return True
        return (
            (self.above is None or value > self.above)
            and (self.least is None or value >= self.least)
            and (self.most is None or value <= self.most)
            and math.isfinite(value)
        )


def setting(default: Any, help: str, **valid: Any) -> Any:
    """A dataclass field with its help, and its `choices` or its range (`above`, `least`, `most`)."""
    return field(default=default, metadata={"declaration": Declaration(help, **valid)})


def declaration(declared: Field[Any]) -> Declaration:
    return declared.metadata["declaration"]


def valid_values(declared: Field[Any]) -> str:
    """What a setting accepts, in words."""
    rule = declaration(declared)
    kinds = get_args(declared.type) or (declared.type,)
    if rule.choices and int not in kinds:
        return "one of " + ", ".join(rule.choices)
    bounds = {"above": rule.above, "at least": rule.least, "at most": rule.most}
    limits = [f"{word} {bound:,}" for word, bound in bounds.items() if bound is not None]
    words = ", ".join([_KINDS[kinds[0]], *limits])  # type: ignore[index]
    return f"{words}, or {', '.join(rule.choices)}" if rule.choices else words


def checked(declared: Field[Any], given: Any) -> Any:
    """`given`, which may be text, as the setting's type and within its range."""
    value = given
    if isinstance(value, datetime.datetime):
        value = value.date()
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif hasattr(value, "item"):
        value = value.item()
    elif isinstance(value, str) and declaration(declared).choices:
        value = int(value) if value.isdecimal() else value.strip().lower().replace("_", "-")
    try:
        value = msgspec.convert(value, declared.type, strict=False)
        if declaration(declared).admits(value):
            return value
    except msgspec.ValidationError:
        pass
    raise InputError(f"{declared.name} cannot be {given!r}: it must be {valid_values(declared)}.")


@functools.cache
def declared_fields(group: type) -> dict[str, Field[Any]]:
    return {declared.name: declared for declared in fields(group)}


def find_field(group: type, name: str) -> Field[Any]:
    known = declared_fields(group)
    key = name.strip().lower().replace("-", "_")
    if key in known:
        return known[key]
    near = difflib.get_close_matches(key, known, n=1)
    cure = f"Did you mean {near[0]!r}?" if near else "--help lists them all."
    raise InputError(f"There is no setting {name!r} here. {cure}")


@dataclass(frozen=True, kw_only=True)
class Group:
    """Settings that are checked as they are made."""

    def __post_init__(self) -> None:
        for name, declared in declared_fields(type(self)).items():
            value = getattr(self, name)
            if value is not declared.default:
                object.__setattr__(self, name, checked(declared, value))

    @classmethod
    def taken_from(cls, settings: "Group", **changes: Any) -> Self:
        """This group's part of wider settings."""
        return cls(**{name: getattr(settings, name) for name in declared_fields(cls)} | changes)
