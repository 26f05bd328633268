"""Trains ensembles, and keeps only each one's mean outputs, so that memory does not grow with its members."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.gan import Outputs, joined, sliced, train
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
        parts.append(joined([_as_one(sliced(outputs, ensemble)) for ensemble in members]))
    return Checkpoint(joined(parts, axis=1), state)


def different_trainings(ensembles: Sequence[Ensemble]) -> list[Training]:
    return list(dict.fromkeys(training for ensemble in ensembles for training in ensemble))


def _as_one(members: Outputs) -> Outputs:
    """Their mean. It has diverged once any of them has."""
    with np.errstate(invalid="ignore"):  # a diverged member has infinities
        # A running sum adds in one order, where NumPy's mean picks its order by the number of bars.
        means = {
            name: (values.cumsum(axis=0, dtype=float)[-1:] / len(values)).astype(np.float32)
            for name, values in members._asdict().items()
        }
    return Outputs(**means)._replace(diverged=members.diverged.max(axis=0, keepdims=True))
