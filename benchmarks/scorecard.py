"""Timing, and figures set against their targets."""

import os
import subprocess
import sys
import time
from collections.abc import Callable


class Scorecard:
    def __init__(self) -> None:
        self.missed = 0

    def at_least(self, what: str, value: float, target: float) -> None:
        self._record(what, value, f"at least {target:g}", value >= target)

    def at_most(self, what: str, value: float, target: float) -> None:
        self._record(what, value, f"at most {target:g}", value <= target)

    def _record(self, what: str, value: float, target: str, met: bool) -> None:
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {what}: {value:.3g} (target: {target})", flush=True)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)


def fastest(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each work's least seconds. They take turns, so that a slow spell of the machine falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(taken) for taken in zip(*times, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def use_one_core() -> None:
    """Call this before importing a library that counts the cores. Linux only."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def python(*words: object, expect: int = 0, **environment: str) -> None:
    """Run Python in a process of its own."""
    done = subprocess.run(
        [sys.executable, *map(str, words)], env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode != expect:
        raise RuntimeError(done.stderr)


def peak_megabytes(*words: object) -> float:
    """Of a run of Python. A child starts with its parent's figure, so a small process stands between."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, sys.executable, *map(str, words)])
    return int(printed.split()[-1]) / 1024
