"""One more bar with a log, against the first run: python -m benchmarks.voting"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.loading import minute_bars
from benchmarks.scorecard import Scorecard, python, seconds
from gansignal import Settings, next_vote
from gansignal.vote import STALE

BARS, ROUNDS = 30_000, 5


def in_python(data: Path, log: Path) -> None:
    next_vote(settings=Settings(data=data, schedule="cosine"), log=log)


def as_a_command(data: Path, log: Path) -> None:
    python("-m", "gansignal.vote", "--data", data, "--schedule", "cosine", "--log", log, expect=STALE)


def first_and_next(vote: Callable[[Path, Path], None], bars: pd.DataFrame) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "EURJPY.csv")

        def run(count: int, log: str) -> float:
            bars.head(count).to_csv(data, index_label="time")
            return seconds(lambda: vote(data, Path(folder, log)))

        run(100, "compiling.csv")
        first, *later = (run(BARS + added, "forward.csv") for added in range(1 + ROUNDS))
    return first, min(later)


def main() -> None:
    card, bars = Scorecard(), minute_bars(BARS + ROUNDS)
    for name, vote in {"in Python": in_python, "as a command": as_a_command}.items():
        first, later = first_and_next(vote, bars)
        card.at_most(f"{name}, one more bar in {later:.2f} s, over {first:.1f} s", later / first, 1 / 20)
    card.finish()


if __name__ == "__main__":
    main()
