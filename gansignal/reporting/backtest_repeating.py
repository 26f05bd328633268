"""The settings and the commands that repeat a backtest, or carry it on to today's vote."""

from typing import Any

from gansignal.reporting import repeating
from gansignal.reporting.vote_command import vote_command
from gansignal.settings import Settings
from gansignal.study.outcomes import BacktestResult


def config(result: BacktestResult) -> dict[str, Any]:
    schedules = tuple(result.schedules.values())
    values = repeating.repeatable(_settings(result))
    values["schedule"] = schedules[0] if len(schedules) == 1 else schedules
    return repeating.applicable(values, result.signals[0].reads)


def command(result: BacktestResult) -> str:
    values = config(result)
    schedule = repeating.flag("schedule", values["schedule"]) if "schedule" in values else []
    ignored = vars(result.settings).keys() - values.keys()
    return repeating.command(
        "backtest", *schedule, *repeating.flags(_settings(result), ["schedule", *ignored])
    )


def next_command(result: BacktestResult) -> str:
    """For the best run."""
    return vote_command(_settings(result).with_checked({"schedule": result.schedules[result.best.name]}))


def _settings(result: BacktestResult) -> Settings:
    return repeating.with_stand_ins(result.settings, result.markets[0], result.strategy_digest is not None)
