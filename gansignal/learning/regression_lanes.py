"""The two ways to lay a table out in lanes. A row is its inputs, its target, and its weight in the loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.processor import NARROW
from gansignal.learning.vectors import aligned_zeros


class Split(NamedTuple):
    """The rows that one network trains on and those that it is judged on."""

    train: np.ndarray
    held_out: np.ndarray
    seed: int


class LanePerTraining:
    """Each training has a lane, and a step is one row of each. They all have equally many rows."""

    width = trainings = NARROW

    def __init__(self, parts: Sequence[tuple[np.ndarray, ...]], batch_size: int) -> None:
        self.training_steps, self.batch_steps = len(parts[0][0]), batch_size
        steps = self.training_steps + max(len(held_out) for _, held_out in parts)
        self.table = aligned_zeros(steps, parts[0][0].shape[1], self.width)
        for lane, rows in enumerate(map(np.concatenate, parts)):
            self.table[: len(rows), :, lane] = rows

    def epoch(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A table, and the order of its steps that takes the training rows in `order`."""
        return self.table, order


class LanePerRow:
    """One training has all the lanes, each with a copy of the network, and they share out a batch's rows.

    A large network spends most of its time on arithmetic, which spare lanes would waste.
    """

    width = 8  # the same on every processor, as the sum over lanes depends on it
    trainings = 1

    def __init__(self, parts: Sequence[tuple[np.ndarray, ...]], batch_size: int) -> None:
        ((training, held_out),) = parts
        stepped = [self._in_steps(part) for part in (training, held_out)]
        self.table, self.training_steps = np.concatenate(stepped), len(stepped[0])
        self.batch_steps = -(-batch_size // self.width)
        batch, place = np.divmod(np.arange(len(training)), batch_size)
        self._training, self._places = training, batch * self.batch_steps * self.width + place
        self._weights = 1 / np.bincount(batch)[batch]

    def epoch(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.zeros((self._places[-1] + 1, self._training.shape[1]))
        rows[self._places] = self._training[order]
        rows[self._places, -1] = self._weights
        table = self._in_steps(rows)
        return table, np.arange(len(table))

    def _in_steps(self, rows: np.ndarray) -> np.ndarray:
        """Spare places get rows of no weight."""
        padded = np.concatenate([rows, np.zeros((-len(rows) % self.width, rows.shape[1]))])
        return padded.reshape(-1, self.width, rows.shape[1]).swapaxes(1, 2).astype(np.float32, order="C")
