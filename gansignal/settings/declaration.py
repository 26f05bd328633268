"""How a setting is declared and checked. Flags, TOML keys, sweep axes and the reference derive from it."""

import contextlib
import datetime
import difflib
import functools
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self, get_args, get_origin

import msgspec

from gansignal.errors import InputError

Axes = dict[str, list[Any]]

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


def takes_several(declared: Field[Any]) -> bool:
    return get_origin(declared.type) is tuple


def valid_values(declared: Field[Any]) -> str:
    """What a setting accepts, in words."""
    rule = declaration(declared)
    kind: Any = (*get_args(declared.type), declared.type)[0]
    if rule.choices and kind is str:
        return f"{'any' if takes_several(declared) else 'one'} of {', '.join(rule.choices)}"
    bounds = {"above": rule.above, "at least": rule.least, "at most": rule.most}
    limits = [f"{word} {bound:,.0f}" for word, bound in bounds.items() if bound is not None]
    return ", ".join([_KINDS[kind], *limits, *(f"or {choice}" for choice in rule.choices)])


def described(declared: Field[Any]) -> str:
    """A setting's help, its valid values and its default."""
    text, default = declaration(declared).help, declared.default
    if declaration(declared)[1:] != Declaration("")[1:]:
        text += f" Takes {valid_values(declared)}."
    if isinstance(default, bool):
        return f"{text} {'On' if default else 'Off'} by default."
    return f"{text} Default: {' '.join(map(str, listed(default)))}." if default not in (None, ()) else text


def checked(declared: Field[Any], given: Any) -> Any:
    """`given`, which may be text, as the setting's type and within its range."""
    if declared.type == Axes | None:
        return given if given is None else _axes(given)
    if not takes_several(declared):
        return _checked_as(declared.type, declared, given)
    if items := listed(given):
        return tuple(_checked_as(get_args(declared.type)[0], declared, item) for item in items)
    raise InputError(f"{declared.name} is empty: it must be {valid_values(declared)}.")


def listed(given: Any) -> list[Any]:
    """The items of a value, of a collection, or of text with commas."""
    if isinstance(given, str):
        return [item.strip() for item in given.split(",") if item.strip()]
    if isinstance(given, Iterable):
        return [item for part in given for item in listed(part)]
    return [given]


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
    value = given
    if isinstance(value, datetime.datetime):
        value = value.date()
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif hasattr(value, "tolist"):  # from NumPy
        value = value.tolist()
    elif isinstance(value, str) and str not in (kind, *get_args(kind)):
        with contextlib.suppress(ValueError):
            value = float(value)  # reads .5 and 1_000, which JSON's grammar does not
            value = int(value) if value.is_integer() else value
    elif isinstance(value, str) and (choices := declaration(declared).choices):
        spellings = {choice.replace("_", "-"): choice for choice in choices}
        value = int(value) if value.isdecimal() else spellings.get(value.lower().replace("_", "-"), value)
    with contextlib.suppress(msgspec.ValidationError):
        value = msgspec.convert(value, kind, strict=False)
        if declaration(declared).admits(value):
            return value
    raise InputError(f"{declared.name} cannot be {given!r}: it must be {valid_values(declared)}.")


declared_fields: Callable[[type], dict[str, Field[Any]]] = functools.cache(
    lambda group: {declared.name: declared for declared in fields(group)}
)


def find_field(known: dict[str, Field[Any]], name: str) -> Field[Any]:
    key = key_of(name)
    if key in known:
        return known[key]
    near = difflib.get_close_matches(key, known, n=1)
    cure = f"Did you mean {near[0]!r}?" if near else "--help lists them all."
    raise InputError(f"There is no setting {name!r} here. {cure}")


@dataclass(frozen=True, kw_only=True)
class Group:
    """Settings that are checked as they are made."""

    title: ClassVar[str] = "Other"  # of its part of --help and of the reference

    def __post_init__(self) -> None:
        for name, declared in declared_fields(type(self)).items():
            value = getattr(self, name)
            if value is not declared.default:
                object.__setattr__(self, name, checked(declared, value))

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """This group, from values that may hold those of others too."""
        return cls(**{name: values[name] for name in declared_fields(cls) if name in values})

    def with_checked(self, changes: Mapping[str, Any]) -> Self:
        """A copy with values that `checked` has passed. A sweep makes a great many."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed


def title_of(name: str, *groups: type[Group]) -> str:
    """The title of the first class to declare a setting."""
    bases = (base for group in groups for base in reversed(group.__mro__) if issubclass(base, Group))
    return next(base.title for base in bases if name in declared_fields(base))
