"""Trains GANs through some bars, a block to a thread, and returns what each, or each ensemble, said."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gansignal.compiler import kernel
from gansignal.learning.descent import HUGE
from gansignal.learning.gan_block import READINGS, GanBlock, gan_block
from gansignal.learning.gan_kernel import advance
from gansignal.learning.processor import NARROW, WIDE
from gansignal.learning.samples import TrainingData
from gansignal.learning.training import GanState, Training, first_state
from gansignal.learning.vectors import aligned_zeros, out_of_lanes
from gansignal.parallel import Tick, core_count, ignore, on_threads, part_of

_WORK_PER_CALL = 10_000_000  # weights x samples; some hundredths of a second, so that Ctrl-C is heard
_OUTPUTS_AT_ONCE = 500_000  # trainings x bars; only the ensembles' means are kept beyond that

Ensemble = tuple[Training, ...]


class Outputs(NamedTuple):
    """Arrays of (trainings, bars). NaN at a bar that may not vote; the losses, at one that did not train."""

    logit: np.ndarray  # the generator's
    realism: np.ndarray  # the discriminator's logit for the generator's forecast
    lean: np.ndarray  # its logit for a rise, less that for a fall
    unseen: np.ndarray  # how much the generator rests on the one input that the discriminator lacks
    generator_loss: np.ndarray
    discriminator_loss: np.ndarray
    diverged: np.ndarray  # true from the bar at which the weights grew huge


Record = TypeVar("Record", Outputs, GanState)


def sliced(record: Record, index: Any) -> Record:
    return type(record)(*(values[index] for values in record))


def joined(records: Sequence[Record], axis: int = 0) -> Record:
    return type(records[0])(*(np.concatenate(parts, axis) for parts in zip(*records, strict=True)))


def train(
    data: TrainingData,
    trainings: Sequence[Training],
    state: GanState,
    bar_count: int,
    tick: Tick = ignore,
    jobs: int | None = None,
) -> tuple[Outputs, GanState]:
    """Take trainings that share a recipe through their next `bar_count` bars. `state` is left as it was."""
    size = NARROW if len(trainings) <= NARROW * (jobs or core_count()) else WIDE
    starts = range(0, len(trainings), size)

    def train_block(start: int, tick: Tick) -> tuple[Outputs, GanState]:
        lanes = slice(start, start + size)
        return _train_block(data, trainings[lanes], sliced(state, lanes), bar_count, tick)

    if len(starts) == 1:
        return train_block(0, tick)
    blocks = dict(on_threads(train_block, starts, part_of(tick, 1 / len(starts)), jobs))
    outputs, states = zip(*(blocks[start] for start in starts), strict=True)
    return joined(outputs), joined(states)


def _train_block(
    data: TrainingData, trainings: Sequence[Training], state: GanState, bar_count: int, tick: Tick
) -> tuple[Outputs, GanState]:
    block, count = gan_block(data, trainings, state), len(trainings)
    first_step = int(state.steps[0])
    bars = data.first_bar + first_step + np.arange(bar_count)
    in_lanes = _advance(block, first_step, data.windows[bars], tick)
    readings = dict(zip(READINGS, out_of_lanes(in_lanes, count).transpose(2, 0, 1), strict=True))

    huge = ~(readings.pop("weight_size") < HUGE * 2 * len(block.settings.weight_mask))
    diverged = np.logical_or.accumulate(huge, axis=1) | state.diverged[:, None]
    untrained, silent = data.windows[bars] == 0, ~data.observations.may_vote[bars]
    for name, values in readings.items():
        values[:, untrained if name.endswith("loss") else silent] = np.nan
    return Outputs(**readings, diverged=diverged), GanState(
        generator=out_of_lanes(block.state.generator, count),
        discriminator=out_of_lanes(block.state.discriminator, count),
        updates=np.tile(block.state.updates, (count, 1)),
        steps=state.steps + bar_count,
        diverged=diverged[:, -1],
    )


def _advance(block: GanBlock, first_step: int, windows: np.ndarray, tick: Tick) -> np.ndarray:
    """Run the kernel over the bars that have these `windows`, and return (bars, readings, lanes)."""
    settings = block.settings
    variant = (
        block.width,
        settings.optimizer is None,
        settings.turns,
        block.scratch.inputs_size,
        settings.shape.gain,
        settings.shape.biased,
    )
    compiled = kernel(advance, *variant)
    bar_work = (
        len(settings.weight_mask) * windows.clip(max=settings.epoch_samples).mean() * len(settings.rates)
    )
    stride = max(1, int(_WORK_PER_CALL / (bar_work + 1)))
    readings = aligned_zeros(len(windows), len(READINGS), block.width)
    for begin in range(0, len(readings), stride):
        part = readings[begin : begin + stride]
        compiled(block, first_step + begin, part)
        tick(len(part) / len(readings))
    return readings


class Checkpoint(NamedTuple):
    outputs: Outputs  # of (ensembles, bars), up to the last bar that was trained
    state: GanState  # of each different training

    @property
    def steps(self) -> int:
        return int(self.state.steps[0])


def train_ensembles(
    data: TrainingData,
    ensembles: Sequence[Ensemble],
    earlier: Checkpoint | None = None,
    tick: Tick = ignore,
    jobs: int | None = None,
) -> Checkpoint:
    """Train ensembles that share a recipe up to the last bar, and add their outputs to `earlier`'s."""
    trainings = different_trainings(ensembles)
    places = {training: place for place, training in enumerate(trainings)}
    members = [[places[training] for training in ensemble] for ensemble in ensembles]
    parts, state = ([earlier.outputs], earlier.state) if earlier else ([], first_state(trainings))
    remaining = len(data.observations.moves) - data.first_bar - int(state.steps[0])
    stretch = max(1, _OUTPUTS_AT_ONCE // len(trainings))
    for done in range(0, remaining, stretch):
        bar_count = min(stretch, remaining - done)
        outputs, state = train(data, trainings, state, bar_count, part_of(tick, bar_count / remaining), jobs)
        parts.append(_means(outputs, members))
    return Checkpoint(joined(parts, axis=1), state)


def different_trainings(ensembles: Sequence[Ensemble]) -> list[Training]:
    return list(dict.fromkeys(training for ensemble in ensembles for training in ensemble))


def _means(outputs: Outputs, members: Sequence[Sequence[int]]) -> Outputs:
    """Each ensemble's mean over the rows of its members. It has diverged once any of them has."""
    sizes = np.array([[len(rows)] for rows in members])
    nth_members = np.array(list(itertools.zip_longest(*members, fillvalue=-1)))

    def mean(values: np.ndarray) -> np.ndarray:
        padded = np.concatenate([values, np.zeros_like(values[:1])])  # row -1, for the smaller ensembles
        # This adds in one order, where NumPy's mean picks its order by the number of bars.
        return (sum(padded[rows].astype(float) for rows in nth_members) / sizes).astype(values.dtype)

    with np.errstate(invalid="ignore"):  # a diverged member has infinities
        return Outputs(*map(mean, outputs))
