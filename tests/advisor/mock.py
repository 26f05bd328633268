"""The Expert Advisor, compiled by g++ into a mock terminal, and what it takes to drive that."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
SOURCE = HERE.parent.parent / "strategies/GanSignal.mq5"
FOLDER = Path("gansignal")  # the advisor's, within the terminal's common folder
_COLUMNS = {
    "said": ["text"],
    "sent": ["code"],
    "deal": ["cause", "owner", "enters", "lots"],
    "held": ["lots", "stop", "target"],
}


def compile_terminal(folder, source=None):
    """Three mechanical rewrites make the advisor C++."""
    source = re.sub(r"^#property.*|^input ", "", source or SOURCE.read_text("ascii"), flags=re.MULTILINE)
    Path(folder, "advisor.inc").write_text(re.sub(r"(\w+) +(\w+)\[\];", r"Array<\1> \2;", source))
    program = Path(folder, "terminal")
    flags = ["-std=c++17", "-Wall", "-Wshadow", "-Werror", "-I", folder]
    subprocess.run(["g++", *flags, HERE / "terminal.cpp", "-o", program], check=True)
    return program


class Terminal:
    """Its common folder is the working one. Commands are sent when a result is asked for."""

    def __init__(self, program, **options):
        FOLDER.mkdir(exist_ok=True)
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._commands, self._printed = [], []
        self.set(**options)
        self.restart()

    def set(self, **options):
        self._commands += [
            f"set {name} {+value if value is True else value}" for name, value in options.items()
        ]

    def restart(self):
        self._commands.append("start")

    def tick(self, time, bid, spread=0.0):
        self._commands.append(f"tick {int(pd.Timestamp(time).timestamp())} {bid:.3f} {bid + spread:.4f}")

    def timer(self, time):
        self._commands.append(f"timer {int(pd.Timestamp(time).timestamp())}")

    def trade_for_another(self, symbol, magic, lots):
        self._commands.append(f"other {symbol} {magic} {lots}")

    def look(self):
        self._commands.append("look")

    def play(self, bars, spread=0.0, restarts=0.0):
        """Each daily bar as ticks, with a look at the position before its close."""
        random = np.random.default_rng(0)
        for day, opening, high, low, close in bars[["Open", "High", "Low", "Close"]].itertuples():
            extremes = (low, high) if close > opening else (high, low)
            path = {0: opening, 1: opening, 10: opening, 16: opening, 17: opening, 480: extremes[0]}
            for minute, bid in (path | {600: opening, 960: extremes[1], 1430: close, 1439: close}).items():
                if random.random() < restarts:
                    self.restart()
                self.tick(day + pd.Timedelta(minutes=minute), bid, spread)
            self.look()

    def sync(self):
        # In small parts, so that neither pipe fills while the other waits.
        for start in range(0, len(self._commands), 100):
            print(
                *self._commands[start : start + 100], "sync", sep="\n", file=self._process.stdin, flush=True
            )
            while (line := self._process.stdout.readline()) != "synced\n":
                assert line, "the terminal died"
                self._printed.append(line)
        self._commands = []

    def events(self, kind):
        """What the advisor `said` or `sent`, each `deal`, or what it `held` at each look."""
        self.sync()
        names = ["time", *_COLUMNS[kind]]
        lines = [line.split(",", len(names))[1:] for line in self._printed if line.startswith(kind)]
        table = pd.read_csv(
            io.StringIO("".join(map("\t".join, [[*names[:-1], names[-1] + "\n"], *lines]))), sep="\t"
        )
        return table.assign(time=pd.to_datetime(table["time"], unit="s"))

    @property
    def lots(self):
        self.look()
        return self.events("held")["lots"].iloc[-1]

    def close(self):
        self._process.communicate()


def lots_at_closes(result):
    """What a backtest's trades hold at each close, in the broker's steps of 0.01 lots."""
    held = pd.Series(0.0, result.equity.index)
    for trade in result.trades.itertuples():
        during = (held.index >= trade.entry_time) & ((held.index < trade.exit_time) | trade.open)
        held[during] += np.trunc(trade.size / 1000) / 100
    return held
