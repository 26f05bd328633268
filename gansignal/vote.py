"""python -m gansignal.vote"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import Answer, Printing
from gansignal.settings import Settings


def vote(values: ChainMap[str, Any]) -> Answer:
    """Print the vote for the next bar. Training starts where backtest's does, and runs to the latest bar."""
    result = api.next_vote(settings=Settings.among(values))

    from gansignal.reporting import vote_report

    return Answer(vote_report.terminal(result), vote_report.summary(result))


def main(words: Sequence[str] | None = None) -> None:
    commandline.run("vote", vote, [Settings, Printing], words)


if __name__ == "__main__":
    main()
