"""python -m gansignal.backtest"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import Answer, Output, Schedules
from gansignal.settings import Settings


def backtest(values: ChainMap[str, Any]) -> Answer:
    """Trade a signal's votes, the GAN's by default, and report profit and recovery factor."""
    settings, output = Settings.among(values | {"schedule": Settings.schedule}), Output.among(values)

    from gansignal.reporting import files

    files.require_free(output.out, "backtest")
    result = api.run_backtest(settings=settings, schedules=values.get("schedule", "all"))

    from gansignal.reporting import backtest_report

    return Answer.with_report(backtest_report.terminal(result), api.write_report(result, output.out))


def main(words: Sequence[str] | None = None) -> None:
    commandline.run("backtest", backtest, [Settings, Schedules, Output], words)


if __name__ == "__main__":
    main()
