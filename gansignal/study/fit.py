"""Compares optimizers on a table of numbers."""

import dataclasses
import time
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.layers import weight_mask
from gansignal.learning.regression import layout_for, train
from gansignal.learning.regression_lanes import Split
from gansignal.optimizers import OPTIMIZERS
from gansignal.parallel import Tick, ignore, on_threads, part_of
from gansignal.settings import FitSettings

HELD_OUT = 0.3
MIN_ROWS = 10
MAX_CELLS = 10_000_000  # each lane holds a copy of the table
MAX_WEIGHTS = 2_000_000


@dataclasses.dataclass(frozen=True)
class FitResult:
    settings: FitSettings
    name: str
    inputs: list[str]
    training_rows: int
    held_out_rows: int
    table: pd.DataFrame  # a row of figures for each optimizer
    losses: dict[str, np.ndarray]  # for each optimizer: (epochs, training or held out)
    seconds_per_epoch: dict[str, float]

    def __repr__(self) -> str:
        return repr(self.table)


class _Task(NamedTuple):
    optimizer: str
    crossed: bool
    start: int


def fit(
    frame: pd.DataFrame, title: str, settings: FitSettings, tick: Tick = ignore, jobs: int | None = None
) -> FitResult:
    frame = _target_last(frame, settings)
    table = frame.to_numpy(float)
    holdouts = [holdout(len(table), settings.seed + i) for i in range(settings.seeds)]
    splits = {False: holdouts, True: folds(holdouts[0], settings.folds) if settings.folds else []}
    optimizers = list(dict.fromkeys(settings.optimizer))
    at_once = layout_for(table.shape[1] - 1, settings).runs
    tasks = [
        _Task(name, crossed, start)
        for name in optimizers
        for crossed in splits
        for start in range(0, len(splits[crossed]), at_once)
    ]

    def run(task: _Task, tick: Tick) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        losses = train(table, splits[task.crossed][task.start :][:at_once], task.optimizer, settings, tick)
        return losses, (time.perf_counter() - began) / settings.epochs

    # Load the kernels first, so that no optimizer's time includes it.
    train(
        table[:2],
        [Split(np.arange(1), np.arange(1, 2), 0)],
        "sgd",
        dataclasses.replace(settings, epochs=1, lr=None, min_lr=None),
    )
    done = dict(on_threads(run, tasks, part_of(tick, 1 / len(tasks)), jobs))

    def r_squared(optimizer: str, crossed: bool) -> np.ndarray:
        """(splits, training or held out)"""
        errors = np.concatenate([done[task][0][:, -1] for task in tasks if task[:2] == (optimizer, crossed)])
        variances = np.array([[table[rows, -1].var() for rows in split[:2]] for split in splits[crossed]])
        return 1 - errors / np.where(variances > 0, variances, np.nan)

    losses = {name: done[_Task(name, False, 0)][0][0] for name in optimizers}
    rows = []
    for name in optimizers:
        scores = r_squared(name, False)
        row = {
            "optimizer": name,
            "status": "diverged" if np.isnan(losses[name][-1, 0]) else "ok",
            "lr": settings.lr or OPTIMIZERS[name].fit_lr,
            "loss_train": losses[name][-1, 0],
            "loss_test": losses[name][-1, 1],
            "r2_train": scores[0, 0],
            "r2_test": scores[0, 1],
        }
        if settings.seeds > 1:  # a seed that diverged counts as worst
            row["r2_train_median"], row["r2_test_median"] = np.median(
                np.nan_to_num(scores, nan=-np.inf), axis=0
            )
        if settings.folds:
            crossed = r_squared(name, True)[:, 1]
            row |= {
                "r2_folds_mean": crossed.mean(),
                "r2_folds_sd": crossed.std(ddof=1),
                "r2_folds": crossed.tolist(),
            }
        rows.append(row)
    seconds = {name: done[_Task(name, False, 0)][1] for name in optimizers}
    counts = len(holdouts[0].train), len(holdouts[0].held_out)
    return FitResult(
        settings,
        title,
        list(frame.columns[:-1]),
        *counts,
        pd.DataFrame(rows).set_index("optimizer"),
        losses,
        seconds,
    )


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


def _target_last(frame: pd.DataFrame, settings: FitSettings) -> pd.DataFrame:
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
    if len(weight_mask(sizes)) > MAX_WEIGHTS:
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
