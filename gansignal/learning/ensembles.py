"""Trains ensembles, and keeps only each one's mean outputs, so that memory does not grow with its members."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.gan import Outputs, joined, train
from gansignal.learning.samples import TrainingData
from gansignal.learning.training import GanState, Training, first_state
from gansignal.parallel import Tick, ignore, part_of

Ensemble = tuple[Training, ...]

_OUTPUTS_AT_ONCE = 500_000  # trainings x bars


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
