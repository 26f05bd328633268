"""Compares optimizers on a table of numbers."""

import dataclasses
import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.learning.regression import lanes_for, train
from gansignal.learning.regression_lanes import Split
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
    optimizer: str
    kind: str  # seeds or folds
    start: int  # the first of those splits that it trains


def fit(frame: pd.DataFrame, title: str, settings: FitSettings, tick: Tick = ignore) -> FitResult:
    frame, left_out = target_last(frame, settings)
    table = frame.to_numpy(float)
    holdouts = [holdout(len(table), settings.seed + i) for i in range(settings.seeds)]
    splits = {"seeds": holdouts, "folds": folds(holdouts[0], settings.folds) if settings.folds else []}
    optimizers, at_once = dict.fromkeys(settings.optimizer), lanes_for(table.shape[1] - 1, settings).trainings
    tasks = [
        _Task(name, kind, start)
        for name in optimizers
        for kind in splits
        for start in range(0, len(splits[kind]), at_once)
    ]

    def run(task: _Task, tick: Tick) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        losses = train(table, splits[task.kind][task.start :][:at_once], task.optimizer, settings, tick)
        return losses, (time.perf_counter() - began) / settings.epochs

    def losses_of(optimizer: str, kind: str) -> list[np.ndarray]:
        return [
            loss
            for task in tasks
            if (task.optimizer, task.kind) == (optimizer, kind)
            for loss in done[task][0]
        ]

    # Load the kernels first, so that no optimizer's time includes it.
    briefly = dataclasses.replace(settings, epochs=1, lr=None, min_lr=None)
    train(table[:2], [holdout(2, seed=0)], "sgd", briefly)
    done = dict(on_threads(run, tasks, part_of(tick, 1 / len(tasks))))

    losses, rows = {name: losses_of(name, "seeds")[0] for name in optimizers}, []
    for name in optimizers:
        scores = [_r_squared(table[:, -1], splits[kind], losses_of(name, kind)) for kind in splits]
        rows.append(_figures(name, settings, losses[name][-1], *scores))
    return FitResult(
        settings=settings,
        name=title,
        inputs=list(frame.columns[:-1]),
        left_out=left_out,
        training_rows=len(holdouts[0].train),
        held_out_rows=len(holdouts[0].held_out),
        table=pd.DataFrame(rows).set_index("optimizer"),
        losses=losses,
        seconds_per_epoch={name: done[_Task(name, "seeds", 0)][1] for name in optimizers},
    )


def _r_squared(target: np.ndarray, splits: list[Split], losses: list[np.ndarray]) -> np.ndarray:
    """After the last epoch, as (splits, training or held out)."""
    variances = np.array([[target[split.train].var(), target[split.held_out].var()] for split in splits])
    return 1 - ratio(np.array([loss[-1] for loss in losses]), variances)


def _figures(
    optimizer: str, settings: FitSettings, loss: np.ndarray, by_seed: np.ndarray, by_fold: np.ndarray
) -> dict[str, Any]:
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
