"""python -m gansignal.vote"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import Printing
from gansignal.settings import Settings


def vote(values: ChainMap[str, Any]) -> None:
    """Print the vote for the next bar. Training starts where backtest's does, and runs to the latest bar."""
    result = api.next_vote(settings=Settings.among(values))

    from gansignal.reporting import terminal, vote_report

    if Printing.among(values).json:
        print(vote_report.summary(result), end="")
    else:
        terminal.show(*vote_report.terminal(result))


def main(words: Sequence[str] | None = None) -> None:
    commandline.run("vote", vote, [Settings, Printing], words)


if __name__ == "__main__":
    main()
