"""Which samples each bar trains on. Every value at a bar comes from that bar and earlier ones."""

from typing import NamedTuple

import numpy as np

from gansignal.learning.training import Recipe
from gansignal.settings.model import MIN_SAMPLES

BREAK_SIGMAS = 4.0
_BREAK_PLACES = 40

NOTHING, DYING_DISCRIMINATOR, BOTH_NETWORKS = range(3)
RESCUE_EVERY = 25  # trained bars between the looks for a dying discriminator


class Observations(NamedTuple):
    """Arrays by bar, history included. The sample that ends at bar b is inputs[b - 1] with moves[b]."""

    inputs: np.ndarray  # float32 (bars, inputs), known at the bar's close
    moves: np.ndarray  # float32
    sample_counts: np.ndarray  # how many samples end at the bar or before it
    may_vote: np.ndarray


class TrainingData(NamedTuple):
    """The observations, and what is done at each bar."""

    observations: Observations
    first_bar: int  # of training
    windows: np.ndarray  # how many of the latest samples the bar trains on; 0 where it does not train
    drifts: np.ndarray  # what is taken off their moves
    renewals: np.ndarray  # what is renewed first


def training_data(
    observations: Observations, first: int, recipe: Recipe, steps_done: int = 0
) -> TrainingData:
    """For a period that begins at bar `first`. The bars of the first `steps_done` steps get no window."""
    first_bar, bar_count = max(first - recipe.warmup, 0), len(observations.moves)
    steps = np.arange(steps_done, bar_count - first_bar)
    bars, (fits_before, wait) = first_bar + steps, np.divmod(steps, recipe.retrain_every)
    sizes = _since_break(observations, bars, recipe)
    sizes = np.where((wait == 0) & _has_moved(observations, bars, sizes), sizes, 0)

    windows, drifts = np.zeros(bar_count, np.int64), np.zeros(bar_count, np.float32)
    windows[bars], drifts[bars] = sizes, _chance_drift(observations.moves, bars, sizes, recipe.drift_sigmas)
    renewals = np.full(bar_count, NOTHING, np.int8)
    if recipe.renew_every:
        for renewal, every in [(DYING_DISCRIMINATOR, RESCUE_EVERY), (BOTH_NETWORKS, recipe.renew_every)]:
            renewals[bars[(sizes > 0) & (steps > 0) & (fits_before % every == 0)]] = renewal
    return TrainingData(observations, first_bar, windows, drifts, renewals)


def _has_moved(observations: Observations, bars: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Whether any change of the window, or of the bars that its first sample looks back on, is not zero."""
    move_counts = np.concatenate([[0], np.cumsum(observations.moves != 0)])
    return move_counts[bars + 1] > move_counts[observations.sample_counts[bars] - sizes + 1]


def _chance_drift(moves: np.ndarray, bars: np.ndarray, sizes: np.ndarray, sigmas: float) -> np.ndarray:
    """The part of each window's mean move that is put down to chance.

    Weight decay spares the biases, so they would learn every accident of the mean, and vote it for months.
    All of a mean within `sigmas` standard errors of zero is chance, and (sigmas / z)^2 of one that is z away.
    """
    sums, squares = (np.cumsum(values, dtype=float) for values in (moves, moves**2))
    total, noise = sums[bars] - sums[bars - sizes], sigmas**2 * (squares[bars] - squares[bars - sizes])
    return total / np.maximum(sizes, 1) * np.minimum(1, noise / np.maximum(total**2, 1e-30))


def _since_break(observations: Observations, bars: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Cut each window at its clearest break, if it has one.

    A long window learns a steady pattern best, and a changed one worst. A break is a place where the mean
    product of the move and one of its inputs differs, before and after, by over four standard errors.
    """
    sizes = observations.sample_counts[bars].clip(max=recipe.window)
    clearest = np.full(len(bars), BREAK_SIGMAS**2)
    cut = sizes.copy()
    count = np.maximum(sizes, 1)
    for column in reversed(range(recipe.break_inputs)):
        products = np.zeros(len(observations.moves))
        products[1:] = observations.moves[1:] * observations.inputs[:-1, column]
        sums, squares = products.cumsum(), (products**2).cumsum()
        latest = sums[bars]
        mean = (latest - sums[bars - sizes]) / count
        variance = np.maximum((squares[bars] - squares[bars - sizes]) / count - mean**2, 1e-6)
        for recent in np.unique(np.geomspace(MIN_SAMPLES, recipe.window, _BREAK_PLACES).astype(int)):
            older = sizes - recent
            excess = latest - sums[np.maximum(bars - recent, 0)] - recent * mean
            score = excess**2 * count / (variance * recent * np.maximum(older, 1))
            clearer = (older >= MIN_SAMPLES) & (score > clearest)
            clearest[clearer], cut[clearer] = score[clearer], recent
    return cut
