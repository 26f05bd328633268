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
    options = VoteSettings.among(values)
    result = api.next_vote(settings=settings, **vars(options))

    from gansignal.reporting import vote_report

    report = vote_report.VoteReport.of(result, notes, options.out)
    return Answer(report.terminal(), report.summary(), STALE if options.log and result.stale else 0)


def _todays_settings(flags: Mapping[str, Any], saved: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """From the flags and a backtest's or a sweep's file, whose end does not count.

    Where the file lists several values of a setting, the first is taken, and a note says so.
    """
    from gansignal.reporting.repeating import flag, without_end

    listed = {"schedule": saved.get("schedule", ()), **(saved.get("vary") or {})}
    listed = {name: list(values) for name, values in listed.items() if values and name not in flags}
    unused = {"schedule", "end"} if "start" in flags else {"schedule"}
    chosen = {name: value for name, value in saved.items() if name not in unused}
    chosen |= {name: values[0] for name, values in listed.items() if values[0] != "all"}
    settings = Settings.among({**chosen, **flags})

    open_choices = [name for name, values in listed.items() if len(values) > 1 or values == ["all"]]
    taken = " ".join(word for name in open_choices for word in flag(name, getattr(settings, name, "all")))
    note = f"{flags.get('config')} compares several settings. This is {taken}: give yours as flags."
    return (settings if "end" in flags else without_end(settings)), [note] if taken else []


def main(words: Sequence[str] | None = None) -> None:
    commandline.run(
        "vote", vote, [Settings, VoteSettings, Printing], words, tolerated=[Schedules, SweepSettings]
    )


if __name__ == "__main__":
    main()
