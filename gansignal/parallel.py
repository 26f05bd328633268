"""Runs tasks on an executor, with progress, and stops them all when the caller leaves."""

import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

Tick = Callable[[float], None]
"""Hears of each share of some work as it is done; the shares add up to 1. It may raise to stop the work."""

Stages = Callable[[str], Tick]
"""Begins a named stage of some work, and returns its tick."""

_POLL_SECONDS = 0.1  # on Windows, an endless wait is deaf to Ctrl-C


def ignore(share: float) -> None:
    pass


def no_stages(name: str) -> Tick:
    return ignore


def part_of(tick: Tick, part: float) -> Tick:
    return lambda share: tick(share * part)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads(
    work: Callable[[Task, Tick], Result], tasks: Iterable[Task], tick: Tick, jobs: int | None = None
) -> Generator[tuple[Task, Result], None, None]:
    """Each task with its result, as they finish. `tick` hears a total of 1 from each task."""
    jobs = jobs or core_count()
    stopped = threading.Event()

    def tick_unless_stopped(share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        tick(share)

    threads = ThreadPoolExecutor(jobs)
    try:
        yield from on_executor(threads, work, tasks, 2 * jobs, tick_unless_stopped)
    finally:
        stopped.set()
        threads.shutdown(wait=False)  # one may be compiling, and hears nothing until that is done


def on_executor(
    executor: Executor, work: Callable[[Task, Tick], Result], tasks: Iterable[Task], backlog: int, tick: Tick
) -> Generator[tuple[Task, Result], None, None]:
    """Each task with its result, as they finish. Only `backlog` are submitted at once, to bound memory."""
    waiting = iter(tasks)
    running: dict[Future[Result], Task] = {}
    try:
        while True:
            for task in itertools.islice(waiting, backlog - len(running)):
                running[executor.submit(work, task, tick)] = task
            if not running:
                return
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
