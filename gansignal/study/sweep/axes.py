"""From the axes that were asked for to a grid, in which each signal is varied only in what it reads."""

import math
import random
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from gansignal.errors import InputError
from gansignal.settings import Settings, SignalSettings, SweepSettings, TradingSettings
from gansignal.settings.declaration import Axes, declaration
from gansignal.settings.group import declared_fields, find_field
from gansignal.settings.reading import checked
from gansignal.settings.sweep import MAX_RUNS
from gansignal.settings.trading import ScenarioSettings
from gansignal.settings.users_object import UsersObject, named_apart
from gansignal.signals import SIGNALS, Signal, signal_for
from gansignal.study.sweep.grid import Grid, size_in_words, unread_by
from gansignal.verdict.evidence import ABSENT

Shape = dict[str, int]  # each axis's length


class _Branch(NamedTuple):
    """The trials that read the same settings. They make a full grid of their own."""

    signal: Signal
    fixed: dict[str, int]  # the index of its value on each axis that decides what is read


def make_grid(base: Settings, options: SweepSettings) -> Grid:
    vary = dict(_checked_axis(name, values) for name, values in (options.vary or _default_axes(base)).items())
    first_values = {name: values[0] for name, values in vary.items()}
    branches = list(_branches(base.with_checked(first_values), vary, {}))
    signals = [branch.signal for branch in branches]
    unread = unread_by(*signals)
    axes = {name: values for name, values in vary.items() if name not in unread | {"seed"}}
    seeds = vary.get("seed") or base.first_seeds(options.seeds)
    if not any(signal.seeded for signal in signals):
        seeds = seeds[:1]

    shapes = [
        {name: len(values) for name, values in axes.items() if name not in {*unread_by(signal), *fixed}}
        for signal, fixed in branches
    ]
    sizes = [math.prod(shape.values()) for shape in shapes]
    if options.sample and options.sample < sum(sizes):
        branch_of, points = _sampled(shapes, list(axes), options.sample, base.seed)
        _require_within_limit(signals, np.bincount(branch_of, minlength=len(signals)).tolist(), len(seeds))
    else:
        _require_within_limit(signals, sizes, len(seeds))
        branch_of, points = _numbered(np.arange(sum(sizes)), shapes, list(axes))
    for i, branch in enumerate(branches):
        for name, index in branch.fixed.items():
            points[branch_of == i, list(axes).index(name)] = index
    return Grid(base, vary, axes, signals, branch_of, points, seeds, sum(sizes))


def _branches(settings: Settings, vary: Axes, fixed: dict[str, int]) -> Iterator[_Branch]:
    """What is read depends on the signal, and may on a choice within it, such as its inputs."""
    signal = signal_for(settings)
    choices = [
        name for name in vary if name in signal.reads and declaration(declared_fields(Settings)[name]).choices
    ]
    for name in [name for name in ["signal", *choices] if name in vary and name not in fixed]:
        variants = [settings.with_checked({name: value}) for value in vary[name]]
        if name == "signal" or any(signal_for(variant).reads != signal.reads for variant in variants):
            for index, variant in enumerate(variants):
                yield from _branches(variant, vary, fixed | {name: index})
            return
    yield _Branch(signal, fixed)


def _default_axes(base: Settings) -> Axes:
    if "schedule" in unread_by(signal_for(base)):
        return {}
    return {"schedule": [base.schedule, "all"] if isinstance(base.schedule, UsersObject) else ["all"]}


def _checked_axis(name: str, values: list[Any]) -> tuple[str, list[Any]]:
    """The setting's proper name, and its distinct values with "all" spelled out."""
    declared = find_field(declared_fields(Settings), name)
    if declared.name not in declared_fields(SignalSettings) | declared_fields(TradingSettings):
        raise InputError(f"{declared.name} cannot be varied: only signal, model and trading settings can.")
    if not values:
        raise InputError(f"{declared.name} is given no values: write --vary {declared.name}=a,b,c.")
    every: Collection[Any] = (True, False) if declared.type is bool else declaration(declared).choices
    if declared.name == "signal":  # few price files have a column of votes, so that one has to be named
        every = sorted(set(SIGNALS) - {"column"}, key=lambda name: (name != Settings.signal, name))
    elif isinstance(declared.default, int | float) and declared.type is not bool:
        every = ()  # a number, which may also take a word
    spelled_out = [
        item
        for value in values
        for item in (every if every and isinstance(value, str) and value == "all" else [value])
    ]
    return declared.name, named_apart(checked(declared, value) for value in spelled_out)


def _sampled(shapes: list[Shape], axes: list[str], count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """As `_numbered`, of a sample. Each choice drawn is run in every scenario, unless those outnumber it."""
    scenarios = {name: size for name, size in shapes[0].items() if name in declared_fields(ScenarioSettings)}
    if math.prod(scenarios.values()) > count:
        scenarios = {}
    scenario_count = math.prod(scenarios.values())
    choices = [{name: size for name, size in shape.items() if name not in scenarios} for shape in shapes]
    total = sum(math.prod(shape.values()) for shape in choices)
    drawn, draw = set[int](), random.Random(seed)
    while len(drawn) * scenario_count < count:
        drawn.add(draw.randrange(total))
    chosen = np.array(sorted(drawn), object)  # they may not fit 64 bits
    numbers = chosen[:, None] * scenario_count + np.arange(scenario_count)
    return _numbered(numbers.ravel()[:count], [shape | scenarios for shape in choices], axes)


def _numbered(numbers: np.ndarray, shapes: list[Shape], axes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """`Grid.branch_of` and `Grid.points` of some trials, numbered through the branches end to end."""
    branch_of = np.empty(len(numbers), int)
    points = np.full((len(numbers), len(axes)), ABSENT, np.int32)
    for branch, shape in enumerate(shapes):
        size = math.prod(shape.values())
        within = (numbers >= 0) & (numbers < size)
        branch_of[within], rest = branch, numbers[within]
        for name, length in reversed(shape.items()):
            rest, points[within, axes.index(name)] = rest // length, rest % length
        numbers = numbers - size
    return branch_of, points


def _require_within_limit(signals: list[Signal], trials: list[int], seeds: int) -> None:
    seeded = sum(count for signal, count in zip(signals, trials, strict=True) if signal.seeded)
    unseeded = sum(trials) - seeded
    if seeded * seeds + unseeded > MAX_RUNS:
        raise InputError(
            f"The grid has {size_in_words(seeded, unseeded, seeds)}, and the limit is {MAX_RUNS:,}. "
            "Draw some of its settings with --sample, or use fewer values or seeds."
        )
