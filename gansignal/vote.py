"""python -m gansignal.vote"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import Answer, Printing, Schedules
from gansignal.settings import Settings, SweepSettings
from gansignal.settings.vote import VoteSettings

STALE = 3


def vote(values: ChainMap[str, Any]) -> Answer:
    """Print the order for the next bar. Training starts where backtest's does, and runs to the latest bar."""
    settings, notes = _todays_settings(*values.maps)
    keeping = VoteSettings.among(values)
    result = api.next_vote(settings=settings, **vars(keeping))

    from gansignal.reporting import vote_report

    report = vote_report.VoteReport.of(result, notes, keeping.out)
    return Answer(report.terminal(), report.summary(), STALE if keeping.log and result.stale else 0)


def _todays_settings(flags: Any, saved: Any) -> tuple[Settings, list[str]]:
    """A backtest's or a sweep's file has an end, and may leave a choice open. The notes say what it got."""
    schedules = saved.get("schedule", ())
    chosen = {name: value for name, value in saved.items() if name != "schedule"}
    undecided = list(saved.get("vary") or ())
    if len(schedules) == 1 and schedules != ("all",):
        chosen["schedule"] = schedules[0]
    elif schedules:
        chosen["schedule"] = next((name for name in schedules if name != "all"), Settings.schedule)
        undecided.append("schedule")
    if "end" in flags or "start" in flags:
        chosen.pop("end", None)
    settings = Settings.among(chosen | flags)

    from gansignal.reporting.repeating import flag
    from gansignal.reporting.vote_command import without_end

    taken = {name: getattr(settings, name, None) for name in undecided if name not in flags}
    words = [" ".join(flag(name, "(unset)" if value is None else value)) for name, value in taken.items()]
    notes = (
        [f"{flags['config']} compares several settings. This is {' '.join(words)}: give the flags of yours."]
        if words
        else []
    )
    return (settings if "end" in flags else without_end(settings)), notes


def main(words: Sequence[str] | None = None) -> None:
    commandline.run(
        "vote", vote, [Settings, VoteSettings, Printing], words, tolerated=[Schedules, SweepSettings]
    )


if __name__ == "__main__":
    main()
