"""How a setting is declared. Flags, TOML keys, sweep axes and the reference derive from it."""

import datetime
import math
from collections.abc import Collection
from dataclasses import Field, field
from typing import Any, NamedTuple, get_args, get_origin

Axes = dict[str, list[Any]]

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    datetime.date: "a whole date that reads one way only, such as 2023-01-31",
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


def takes_one_or_several(declared: Field[Any]) -> bool:
    """Whether it holds one value as it is, and more as a tuple."""
    return any(get_origin(kind) is tuple for kind in get_args(declared.type))


def kind_of(declared: Field[Any]) -> Any:
    """The type of its value, or of each; the first, where it has several."""
    return (*get_args(declared.type), declared.type)[0]


def valid_values(declared: Field[Any]) -> str:
    """What a setting accepts, in words."""
    rule, kind = declaration(declared), kind_of(declared)
    if rule.choices and kind is str:
        return f"{'any' if takes_several(declared) else 'one'} of {', '.join(rule.choices)}"
    bounds = {"above": rule.above, "at least": rule.least, "at most": rule.most}
    limits = [f"{word} {bound:,.0f}" for word, bound in bounds.items() if bound is not None]
    or_day = [_KINDS[datetime.date]] if datetime.date in get_args(declared.type)[1:] else []
    return ", ".join([_KINDS[kind], *limits, *(f"or {choice}" for choice in [*rule.choices, *or_day])])


def described(declared: Field[Any], *, with_range: bool = True) -> str:
    """A setting's help, its valid values and its default."""
    rule, default = declaration(declared), declared.default
    has_range = (rule.above, rule.least, rule.most) != (None, None, None)
    text = rule.help
    if rule.choices or (with_range and has_range):
        text += f" Takes {valid_values(declared)}."
    if isinstance(default, bool):
        return f"{text} {'On' if default else 'Off'} by default."
    if default in (None, ()):
        return text
    values = default if isinstance(default, tuple) else [default]
    words = (f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)
    return f"{text} Default: {' '.join(words)}."
