"""How to repeat a sweep or one of its rows, and how to get today's vote from its best."""

import dataclasses
import datetime
from collections.abc import Collection
from typing import Any

import pandas as pd

from gansignal.reporting import repeating
from gansignal.settings import Settings
from gansignal.settings.reading import listed
from gansignal.study.sweep.grid import unread_by
from gansignal.study.sweep.result import SweepResult


def _base(result: SweepResult) -> Settings:
    return repeating.with_stand_ins(result.grid.base, result.markets[0], result.has_strategy)


def config(result: SweepResult) -> dict[str, Any]:
    """The values that decide the sweep, and apply to it."""
    grid, options = result.grid, result.options
    left_out = {*grid.vary, *grid.unread, *([] if grid.seeded.any() else ["seeds"])}
    if options.sample and "seed" not in grid.vary:  # it draws the sample, whatever the signal
        left_out.discard("seed")
    values = repeating.repeatable(_base(result)) | repeating.repeatable(options)
    return {name: value for name, value in values.items() if name not in left_out} | {"vary": grid.vary}


def sweep_command(result: SweepResult) -> str:
    words = []
    for name, values in result.grid.vary.items():
        words += ["--vary", f"{name}={','.join(repeating.flag(name, tuple(listed(values)))[1:])}"]
    kept = config(result).keys() - {"vary"}
    for group in (_base(result), result.options):
        words += repeating.flags(group, vars(group).keys() - kept)
    return repeating.command("sweep", *words)


def backtest_commands(result: SweepResult, rows: pd.DataFrame) -> list[str]:
    """For some rows of the ranking. Each has only the flags that apply to its signal."""
    grid, base = result.grid, _base(result)
    if result.forward:
        base = dataclasses.replace(base, end=result.forward.period.calendar[0].date() - datetime.timedelta(1))
    opening = repeating.command("backtest")

    def flag_text(name: str, value: Any) -> str:
        return repeating.command("backtest", *repeating.flag(name, value)).removeprefix(opening)

    def fixed(unread: Collection[str]) -> str:
        command = repeating.command(
            "backtest", *repeating.flags(base, {"schedule", "seed", *grid.vary, *unread})
        )
        # Without a schedule, a backtest would run them all.
        return command + ("" if "schedule" in {*unread, *grid.axes} else flag_text("schedule", base.schedule))

    starts = [fixed(unread_by(signal)) for signal in grid.signals]
    trials = rows.index.to_numpy()
    varied = grid.joined_texts(
        trials, {name: [flag_text(name, value) for value in values] for name, values in grid.axes.items()}
    )
    seeds = rows["median_seed"].tolist() if "median_seed" in rows else [pd.NA] * len(rows)
    return [
        starts[branch] + flags + ("" if seed is pd.NA else f" --seed {seed}")
        for branch, flags, seed in zip(grid.branch_of[trials].tolist(), varied, seeds, strict=True)
    ]


def best_vote_command(result: SweepResult) -> str:
    seed = result.ranking.iloc[0].get("median_seed")
    chosen = result.grid.settings(result.best).with_checked({} if pd.isna(seed) else {"seed": int(seed)})
    return repeating.vote_command(repeating.with_stand_ins(chosen, result.markets[0], result.has_strategy))
