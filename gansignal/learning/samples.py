"""What the networks see of the prices. Every value at a bar comes from that bar and earlier ones."""

from typing import NamedTuple

import numpy as np

from gansignal.learning.training import Recipe
from gansignal.settings.model import MIN_SAMPLES

VOLATILITY_BARS = 60
BREAK_SIGMAS = 4.0
_BREAK_PLACES = 40


def scaled_changes(closes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bar's tanh(r / s), and whether s is above zero.

    r is the log return, and s the root mean square of the last 60 of them. The first bar has neither.
    """
    returns = np.log(closes / np.concatenate([closes[:1], closes[:-1]]))
    squares = returns**2
    total = squares.copy()
    for lag in range(1, VOLATILITY_BARS):  # a running sum would leave flat prices a rounding error
        total[lag:] += squares[:-lag]
    volatility = np.sqrt(total / np.clip(np.arange(len(closes)), 1, VOLATILITY_BARS))
    moving = volatility > 0
    return np.tanh(returns / np.where(moving, volatility, 1)).astype(np.float32), moving


class TrainingData(NamedTuple):
    """Arrays by bar, history included. The sample that ends at bar b is inputs[b - 1] with moves[b]."""

    first_bar: int  # of training
    inputs: np.ndarray  # (bars, inputs), known at the bar's close
    moves: np.ndarray
    may_vote: np.ndarray
    windows: np.ndarray  # how many of the latest samples the bar trains on; 0 where it does not train
    drifts: np.ndarray  # what is taken off their moves


def training_data(closes: np.ndarray, first: int, recipe: Recipe, steps_done: int = 0) -> TrainingData:
    """For a period that begins at bar `first`. The bars of the first `steps_done` steps get no window."""
    changes, moving = scaled_changes(closes)
    first_bar, lags = max(first - recipe.warmup, 0), recipe.lags
    bars = np.arange(first_bar + steps_done, len(closes))
    sizes = _since_break(changes, bars, lags, np.clip(bars - lags, 0, recipe.window), recipe.window)
    move_counts = np.concatenate([[0], np.cumsum(changes != 0)])
    moved = move_counts[bars + 1] > move_counts[np.maximum(bars + 1 - sizes - lags, 0)]
    windows, drifts = np.zeros(len(closes), np.int64), np.zeros(len(closes), np.float32)
    windows[bars] = np.where(moved & ((bars - first_bar) % recipe.retrain_every == 0), sizes, 0)
    drifts[bars] = _chance_drift(changes, bars, windows[bars], recipe.drift_sigmas)
    inputs = np.lib.stride_tricks.sliding_window_view(np.pad(changes, (lags - 1, 0)), lags).copy()
    may_vote = moving & (np.arange(len(closes)) - lags >= MIN_SAMPLES)
    return TrainingData(first_bar, inputs, changes, may_vote, windows, drifts)


def _chance_drift(changes: np.ndarray, bars: np.ndarray, sizes: np.ndarray, sigmas: float) -> np.ndarray:
    """The part of each window's mean move that is put down to chance.

    Weight decay spares the biases, so they would learn every accident of the mean, and vote it for months.
    All of a mean within `sigmas` standard errors of zero is chance, and (sigmas / z)^2 of one that is z away.
    """
    sums, squares = (np.cumsum(values, dtype=float) for values in (changes, changes**2))
    total, noise = sums[bars] - sums[bars - sizes], sigmas**2 * (squares[bars] - squares[bars - sizes])
    return (total / np.maximum(sizes, 1) * np.minimum(1, noise / np.maximum(total**2, 1e-30))).astype(
        np.float32
    )


def _since_break(
    changes: np.ndarray, bars: np.ndarray, lags: int, sizes: np.ndarray, window: int
) -> np.ndarray:
    """Cut each window at its clearest break, if it has one.

    A long window learns a steady pattern best, and a changed one worst. A break is a place where the mean
    product of a change and one of its lags differs, before and after, by over four standard errors.
    """
    clearest = np.full(len(bars), BREAK_SIGMAS**2)
    cut = sizes.copy()
    count = np.maximum(sizes, 1)
    for lag in range(1, lags + 1):
        products = np.zeros(len(changes))
        products[lag:] = changes[lag:] * changes[:-lag]
        sums, squares = products.cumsum(), (products**2).cumsum()
        latest = sums[bars]
        mean = (latest - sums[bars - sizes]) / count
        variance = np.maximum((squares[bars] - squares[bars - sizes]) / count - mean**2, 1e-6)
        for recent in np.unique(np.geomspace(MIN_SAMPLES, window, _BREAK_PLACES).astype(int)):
            older = sizes - recent
            excess = latest - sums[np.maximum(bars - recent, 0)] - recent * mean
            score = excess**2 * count / (variance * recent * np.maximum(older, 1))
            clearer = (older >= MIN_SAMPLES) & (score > clearest)
            clearest[clearer], cut[clearer] = score[clearer], recent
    return cut
