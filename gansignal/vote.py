"""python -m gansignal.vote"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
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


def _todays_settings(flags: Mapping[str, Any], saved: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """A backtest's or a sweep's file has an end, and may list several values. A note says which was taken."""
    from gansignal.reporting.repeating import flag
    from gansignal.reporting.vote_command import without_end

    listed = {"schedule": saved.get("schedule", ()), **(saved.get("vary") or {})}
    listed = {name: list(values) for name, values in listed.items() if values and name not in flags}
    unused = {"schedule", "end"} if "start" in flags else {"schedule"}
    chosen = {name: value for name, value in saved.items() if name not in unused}
    chosen |= {name: values[0] for name, values in listed.items() if values[0] != "all"}
    settings = Settings.among({**chosen, **flags})

    open_choices = [name for name, values in listed.items() if len(values) > 1 or values == ["all"]]
    taken = " ".join(word for name in open_choices for word in flag(name, getattr(settings, name, "all")))
    notes = (
        [f"{flags['config']} compares several settings. This is {taken}: give yours as flags."]
        if taken
        else []
    )
    return (settings if "end" in flags else without_end(settings)), notes


def main(words: Sequence[str] | None = None) -> None:
    commandline.run(
        "vote", vote, [Settings, VoteSettings, Printing], words, tolerated=[Schedules, SweepSettings]
    )


if __name__ == "__main__":
    main()
