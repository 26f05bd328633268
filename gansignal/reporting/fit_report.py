"""A fit, for the terminal and as files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gansignal.reporting import charts, files, formats, repeating
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.page import render
from gansignal.study.fit import FitResult


def default_folder(result: FitResult) -> Path:
    return files.default_folder("fit", Path(result.name).stem, _summary(result))


def _summary(result: FitResult) -> str:
    """Times are left out, so that the same input gives the same file."""
    data = {
        "name": result.name,
        "inputs": result.inputs,
        "left_out": result.left_out,
        "training_rows": result.training_rows,
        "held_out_rows": result.held_out_rows,
    }
    return files.summary_json(
        "fit",
        vars(result.settings),
        data=data,
        runs=result.table.reset_index().to_dict("records"),
        findings=result.findings,
    )


def terminal(result: FitResult) -> list[str | Table]:
    return [*result.findings, _table(result, timed=True), _description(result)]


def output_files(result: FitResult) -> dict[str, files.Content]:
    losses = pd.concat(
        pd.DataFrame(
            {
                "optimizer": name,
                "epoch": np.arange(1, len(loss) + 1),
                "loss_train": loss[:, 0],
                "loss_test": loss[:, 1],
            }
        )
        for name, loss in result.losses.items()
    )
    page = render(
        "fit.html",
        title=f"Optimizers on {Path(result.name).name}",
        description=_description(result),
        findings=result.findings,
        results=_table(result, timed=False),
        losses=charts.loss_chart(result.losses),
        settings=vars(result.settings),
        command=repeating.command("fit", result.name, *repeating.flags(result.settings)),
    )
    return {
        "summary.json": _summary(result),
        "settings.toml": files.settings_toml({"file": result.name} | vars(result.settings)),
        "losses.csv": files.csv(losses),
        "report.html": page,
    }


def _description(result: FitResult) -> str:
    settings = result.settings
    shape = "-".join(map(str, [len(result.inputs), *settings.hidden, 1]))
    return (
        f"A {shape} {settings.activation} network for {settings.target}, {settings.epochs:,} epochs, "
        f"batch size {settings.batch_size}: {result.training_rows:,} rows train "
        f"and {result.held_out_rows:,} are held out. "
        "Loss is the mean squared error, in the target's units."
    )


def _table(result: FitResult, timed: bool) -> Table:
    score = formats.number("z.3f")
    columns = [
        Column("optimizer", "Optimizer"),
        Column("lr", "Rate", formats.loss),
        Column("loss_train", "Loss,\ntraining", formats.loss),
        Column("loss_test", "Loss,\nheld out", formats.loss),
        Column("r2_train", "R²,\ntraining", score),
        Column("r2_test", "R²,\nheld out", score),
        Column("r2_test_median", f"R², held out,\nmedian of {result.settings.seeds}", score),
        Column("r2_folds_median", f"R², median of\n{result.settings.folds} folds", score),
        Column("r2_folds_mean", f"R², mean of\n{result.settings.folds} folds", score),
        Column("r2_folds_sd", "s.d. over\nfolds", score),
        Column("milliseconds", "Time per\nepoch", formats.number(",.2f", " ms")),
    ]
    table: Any = result.table
    if timed:
        table = table.assign(milliseconds=1000 * pd.Series(result.seconds_per_epoch))
    table = table.reset_index()
    return Table.of([column for column in columns if column.key in table], table.to_dict("records"))
