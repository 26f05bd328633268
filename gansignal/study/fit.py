"""Compares optimizers on a table of numbers."""

import dataclasses
import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.learning.regression import Split, lanes_for, train
from gansignal.optimizers import OPTIMIZERS
from gansignal.parallel import Tick, ignore, on_threads, part_of
from gansignal.settings import FitSettings
from gansignal.study.fit_table import folds, holdout, left_out_note, target_last
from gansignal.trading.metrics import ratio


@dataclasses.dataclass(frozen=True)
class FitResult:
    settings: FitSettings
    name: str
    inputs: list[str]
    left_out: dict[str, str]  # the columns that are no inputs, with what each holds
    training_rows: int
    held_out_rows: int
    table: pd.DataFrame  # a row of figures for each optimizer
    losses: dict[str, np.ndarray]  # for each optimizer: (epochs, training or held out)
    seconds_per_epoch: dict[str, float]

    @property
    def all_diverged(self) -> bool:
        return bool((self.table["status"] == "diverged").all())

    @property
    def findings(self) -> list[str]:
        """Bad news comes first."""
        diverged = ", ".join(self.table.index[self.table["status"] == "diverged"])
        if self.all_diverged:
            return [f"Every optimizer diverged ({diverged}), so there is no result. Lower lr."]
        said = [diverged and f"Diverged: {diverged}. Lower lr.", self._winner(), left_out_note(self.left_out)]
        return [sentence for sentence in said if sentence]

    def _winner(self) -> str:
        bases = {
            "r2_test_median": f"as the median of {self.settings.seeds} seeds",
            "r2_folds_median": f"as the median of {self.settings.folds} folds",
            "r2_test": "on this one split",
        }
        figure = next(name for name in bases if name in self.table)
        scores = self.table.loc[self.table["status"] == "ok", figure].dropna()
        if len(scores) and scores.max() > 0:
            return f"The highest held-out R² is {scores.max():.3f}, by {scores.idxmax()}, {bases[figure]}."
        return f"No optimizer predicts better than the mean does: no held-out R² is above 0, {bases[figure]}."

    def __repr__(self) -> str:
        return "\n".join([*self.findings, repr(self.table)])


class _Task(NamedTuple):
    """Trainings that run side by side."""

    optimizer: str
    kind: str  # seeds or folds
    start: int  # the first of those splits that it trains


class _Trained(NamedTuple):
    losses: np.ndarray  # (splits, epochs, training or held out)
    seconds_per_epoch: float


def fit(frame: pd.DataFrame, name: str, settings: FitSettings, tick: Tick = ignore) -> FitResult:
    frame, left_out = target_last(frame, settings)
    table = frame.to_numpy(float)
    holdouts = [holdout(len(table), settings.seed + i) for i in range(settings.seeds)]
    splits = {"seeds": holdouts, "folds": folds(holdouts[0], settings.folds) if settings.folds else []}
    trained = _train_all(table, splits, settings, tick)

    def r_squared(optimizer: str, kind: str) -> np.ndarray:
        tasks = [task for task in trained if (task.optimizer, task.kind) == (optimizer, kind)]
        return _r_squared(
            table[:, -1], splits[kind], [loss for task in tasks for loss in trained[task].losses]
        )

    # The losses and the time that are shown are those of the first seed.
    firsts = {optimizer: trained[_Task(optimizer, "seeds", 0)] for optimizer in settings.optimizer}
    losses = {optimizer: first.losses[0] for optimizer, first in firsts.items()}
    rows = [
        _figures(optimizer, settings, loss[-1], r_squared(optimizer, "seeds"), r_squared(optimizer, "folds"))
        for optimizer, loss in losses.items()
    ]
    return FitResult(
        settings=settings,
        name=name,
        inputs=list(frame.columns[:-1]),
        left_out=left_out,
        training_rows=len(holdouts[0].train),
        held_out_rows=len(holdouts[0].held_out),
        table=pd.DataFrame(rows).set_index("optimizer"),
        losses=losses,
        seconds_per_epoch={optimizer: first.seconds_per_epoch for optimizer, first in firsts.items()},
    )


def _train_all(
    table: np.ndarray, splits: dict[str, list[Split]], settings: FitSettings, tick: Tick
) -> dict[_Task, _Trained]:
    """Each optimizer on each split of `table`, (rows, inputs and then the target), in the splits' order."""
    at_once = lanes_for(table.shape[1] - 1, settings).trainings
    tasks = [
        _Task(optimizer, kind, start)
        for optimizer in dict.fromkeys(settings.optimizer)
        for kind in splits
        for start in range(0, len(splits[kind]), at_once)
    ]

    def run(task: _Task, tick: Tick) -> _Trained:
        began = time.perf_counter()
        losses = train(table, splits[task.kind][task.start :][:at_once], task.optimizer, settings, tick)
        return _Trained(losses, (time.perf_counter() - began) / settings.epochs)

    # Load the kernels first, so that no optimizer's time includes it.
    briefly = dataclasses.replace(settings, epochs=1, lr=None, min_lr=None)
    train(table[:2], [holdout(2, seed=0)], "sgd", briefly)
    finished = dict(on_threads(run, tasks, part_of(tick, 1 / len(tasks))))
    return {task: finished[task] for task in tasks}


def _r_squared(target: np.ndarray, splits: list[Split], losses: list[np.ndarray]) -> np.ndarray:
    """After the last epoch, as (splits, training or held out)."""
    variances = np.array([[target[split.train].var(), target[split.held_out].var()] for split in splits])
    return 1 - ratio(np.array([loss[-1] for loss in losses]), variances)


def _figures(
    optimizer: str, settings: FitSettings, loss: np.ndarray, by_seed: np.ndarray, by_fold: np.ndarray
) -> dict[str, Any]:
    """`loss` is (training or held out), and the R² of `by_seed` and `by_fold` have a row of those each."""
    figures = {
        "optimizer": optimizer,
        "status": "diverged" if np.isnan(loss[0]) else "ok",
        "lr": settings.lr or OPTIMIZERS[optimizer].fit_lr,
        "loss_train": loss[0],
        "loss_test": loss[1],
        "r2_train": by_seed[0, 0],
        "r2_test": by_seed[0, 1],
    }
    if settings.seeds > 1:
        figures["r2_train_median"], figures["r2_test_median"] = _median(by_seed)
    if settings.folds:
        scores = by_fold[:, 1]
        figures |= {
            "r2_folds_mean": scores.mean(),
            "r2_folds_median": _median(scores),
            "r2_folds_sd": scores.std(ddof=1),
            "r2_folds": scores.tolist(),
        }
    return figures


def _median(scores: np.ndarray) -> np.ndarray:
    """A run that diverged counts as worst."""
    return np.median(np.where(np.isnan(scores), -np.inf, scores), axis=0)
