"""The settings that a sweep tries."""

import dataclasses
import math
import random
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.settings import Settings, SignalSettings, SweepSettings, TradingSettings
from gansignal.settings.declaration import declaration
from gansignal.settings.group import Group, declared_fields, find_field
from gansignal.settings.reading import checked
from gansignal.settings.sweep import MAX_RUNS

Part = TypeVar("Part", bound=Group)


@dataclasses.dataclass(frozen=True)
class Grid:
    base: Settings
    vary: dict[str, list[Any]]  # as asked for
    axes: dict[str, list[Any]]  # the same, but for the seed
    points: np.ndarray  # (settings, axes): each setting's place on each axis
    seeds: list[int]
    full_size: int  # the settings there were to sample from

    def __len__(self) -> int:
        return len(self.points)

    def values(self, setting: int) -> dict[str, Any]:
        return {
            name: values[at]
            for (name, values), at in zip(self.axes.items(), self.points[setting], strict=True)
        }

    def settings(self, setting: int) -> Settings:
        return dataclasses.replace(self.base, **self.values(setting))

    def label(self, setting: int) -> str:
        words = (
            value if name == "schedule" else f"{name}={_written(value)}"
            for name, value in self.values(setting).items()
        )
        return " ".join(words) or self.base.schedule

    def table(self) -> pd.DataFrame:
        """The schedule and the varied settings, a row a setting."""
        columns = {
            name: pd.Series(values).array[self.points[:, i]]
            for i, (name, values) in enumerate(self.axes.items())
        }
        return pd.DataFrame({"schedule": self.base.schedule} | columns, index=range(len(self)))

    def distinct(self, part: type[Part]) -> tuple[Iterator[Part], np.ndarray]:
        """The different forms that one part of the settings takes, and which of them each setting has."""
        own = [i for i, name in enumerate(self.axes) if name in declared_fields(part)]
        _, firsts, which = np.unique(self.points[:, own], axis=0, return_index=True, return_inverse=True)
        base, names = part.among(vars(self.base)), [list(self.axes)[i] for i in own]
        places = self.points[firsts][:, own].tolist()
        varied = ({name: self.axes[name][at] for name, at in zip(names, row, strict=True)} for row in places)
        return map(base.with_checked, varied), which.ravel()

    def pooled(self, axis: str, most: int) -> tuple[list[str], np.ndarray]:
        """Labels for an axis's values, and each setting's place among them. A long axis pools neighbours."""
        values, places = self.axes[axis], self.points[:, list(self.axes).index(axis)]
        present = np.unique(places)
        pools = np.array_split(present, min(len(present), most))
        labels = [
            _written(values[pool[0]]) + (f" to {_written(values[pool[-1]])}" if len(pool) > 1 else "")
            for pool in pools
        ]
        return labels, np.searchsorted([pool[-1] for pool in pools], places)

    def describe(self) -> str:
        sampled = f", drawn from a grid of {self.full_size:,} settings" if self.full_size > len(self) else ""
        return _size(len(self), len(self.seeds)) + sampled


def make_grid(base: Settings, options: SweepSettings) -> Grid:
    varied = dict(_axis(name, values) for name, values in (options.vary or {"schedule": ["all"]}).items())
    axes = {name: values for name, values in varied.items() if name != "seed"}
    seeds = varied.get("seed") or base.seeds_from_own(options.seeds)
    shape = [len(values) for values in axes.values()]
    full_size = math.prod(shape)
    size = min(options.sample or full_size, full_size)
    if size * len(seeds) > MAX_RUNS:
        raise InputError(
            f"The grid has {_size(size, len(seeds))}, and the limit is {MAX_RUNS:,}. "
            "Draw some of its settings with --sample, or use fewer values or seeds."
        )
    drawn, draw = set(range(size) if size == full_size else ()), random.Random(base.seed)
    while len(drawn) < size:
        drawn.add(draw.randrange(full_size))
    numbers = np.array(sorted(drawn), object)  # a sampled grid's may not fit 64 bits
    points = np.empty((size, len(shape)), np.int32)
    for axis, length in enumerate(shape):
        points[:, axis] = numbers // math.prod(shape[axis + 1 :]) % length
    return Grid(base, varied, axes, points, seeds, full_size)


def _written(value: Any) -> str:
    return str(value).removesuffix(".0")


def _size(settings: int, seeds: int) -> str:
    return f"{settings:,} settings x {seeds:,} seeds = {settings * seeds:,} runs"


def _axis(name: str, values: list[Any]) -> tuple[str, list[Any]]:
    declared = find_field(declared_fields(Settings), name)
    if declared.name not in declared_fields(SignalSettings) | declared_fields(TradingSettings):
        raise InputError(f"{declared.name} cannot be varied: only model and trading settings can.")
    if values == ["all"] and declared.type in (str, bool):
        values = list(declaration(declared).choices or (True, False))
    if not values:
        raise InputError(f"{declared.name} is given no values: write --vary {declared.name}=a,b,c.")
    return declared.name, list(dict.fromkeys(checked(declared, value) for value in values))
