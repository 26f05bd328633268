"""Checks a table for a fit, and splits its rows."""

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.layers import parameter_count
from gansignal.learning.regression_lanes import Split
from gansignal.settings import FitSettings

HELD_OUT = 0.3
MIN_ROWS = 10
MAX_CELLS = 10_000_000  # each lane holds a copy of the table
MAX_WEIGHTS = 2_000_000


def holdout(rows: int, seed: int) -> Split:
    held_out, training = np.split(np.random.default_rng(seed).permutation(rows), [round(HELD_OUT * rows)])
    return Split(training, held_out, seed)


def folds(whole: Split, count: int) -> list[Split]:
    """Folds of the training rows, so that the held-out ones stay unseen.

    Each row is validated once. Folds train side by side, so those with a row to spare leave it out.
    """
    if 2 * count > len(whole.train):
        raise InputError(f"{count} folds are too many for {len(whole.train)} training rows: ask for fewer.")
    parts = np.array_split(whole.train, count)
    size = len(whole.train) - len(parts[0])
    return [
        Split(np.concatenate(parts[i + 1 :] + parts[:i])[:size], part, whole.seed)
        for i, part in enumerate(parts)
    ]


def target_last(frame: pd.DataFrame, settings: FitSettings) -> pd.DataFrame:
    frame = frame.rename(columns=str)
    names, wanted = list(frame.columns), settings.target or ""
    matches = [name for name in names if name == wanted] or [
        name for name in names if name.casefold() == wanted.strip().casefold()
    ]
    if len(matches) != 1:
        problem = (
            f"The target {wanted!r} names {len(matches) or 'no'} columns" if wanted else "No target is given"
        )
        raise InputError(f"{problem}. Choose one with --target: {', '.join(names)}.")
    if len(names) < 2 or len(frame) < MIN_ROWS:
        raise InputError(
            f"The table is {len(frame)} rows by {len(names)} columns; a fit needs {MIN_ROWS} by 2."
        )
    if frame.size > MAX_CELLS:
        raise InputError(
            f"The table has {frame.size:,} cells, and the limit is {MAX_CELLS:,}: use fewer rows."
        )
    sizes = [len(names) - 1, *settings.hidden, 1]
    if parameter_count(sizes) > MAX_WEIGHTS:
        raise InputError(f"Layers of {sizes} need over {MAX_WEIGHTS:,} weights, the limit: use fewer units.")
    for name, column in frame.items():
        unusable = ~np.isfinite(pd.to_numeric(column, errors="coerce").astype(float))
        if unusable.any():
            raise InputError(
                f"Column {name!r} has no number in row {unusable.idxmax()}: fill it in or drop it."
            )
    if frame[matches[0]].nunique() == 1:
        raise InputError(
            f"The target {matches[0]!r} never varies, so there is nothing to fit: choose another."
        )
    # By name, so that the order of a file's columns does not change the result.
    inputs = sorted(set(names) - {matches[0]}, key=lambda name: (name.casefold(), name))
    return frame[[*inputs, matches[0]]]
