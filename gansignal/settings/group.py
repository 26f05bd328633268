"""The base of every class of settings."""

import difflib
import functools
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar, Self

from gansignal.errors import InputError
from gansignal.settings.reading import checked, key_of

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

    def __new__(cls, **values: Any) -> Self:
        for name in values.keys() - declared_fields(cls).keys():
            meant = find_field(declared_fields(cls), name).name
            raise InputError(f"There is no setting {name!r} here. Did you mean {meant!r}?")
        return super().__new__(cls)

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
