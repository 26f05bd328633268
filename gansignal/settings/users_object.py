"""A user's own Python object as the value of a setting."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class UsersObject:
    """Equal only to a holder of the very same object, which need not be hashable. str() gives its name."""

    value: Any
    name: str

    @classmethod
    def of(cls, value: Any) -> "UsersObject":
        if isinstance(value, UsersObject):
            return value
        name = getattr(value, "__name__", type(value).__name__)
        return cls(value, name if isinstance(name, str) and name.isidentifier() else "custom")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UsersObject) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    def __str__(self) -> str:
        return self.name


def is_users_object(value: Any) -> bool:
    """Whether it is a function, an estimator or dated votes: one value, even if it can be iterated."""
    dated = getattr(getattr(value, "index", None), "inferred_type", None) in ("datetime64", "date", "period")
    return dated or isinstance(value, UsersObject) or callable(value) or hasattr(value, "fit")


def named_apart(values: Iterable[Any]) -> list[Any]:
    """Each different value once. Objects that share a name, as lambdas do, get a number after it."""
    distinct = list(dict.fromkeys(values))
    names = Counter(map(str, distinct))
    return [
        UsersObject(value.value, f"{value} {place}")
        if isinstance(value, UsersObject) and names[value.name] > 1
        else value
        for place, value in enumerate(distinct, 1)
    ]
