"""Runs the blocks that a store lacks, on threads, processes or a Dask cluster, and gathers them all."""

import contextlib
import functools
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from gansignal.parallel import Tick, core_count, ignore, on_executor, on_threads, part_of
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.cluster import connect
from gansignal.study.sweeping.plan import Block, Lineup, pack
from gansignal.study.sweeping.store import Store
from gansignal.study.sweeping.work import Arrays, Worker

Task = tuple[str, Block]
Runner = Callable[[Iterable[Task], Tick], Generator[tuple[Task, Arrays], None, None]]

_CLUSTER_BACKLOG = 256
_IDLE_SECONDS = 30


class Scores(NamedTuple):
    runs: Arrays  # each (settings, seeds), and the yearly ones (settings, seeds, years)
    returns: np.ndarray  # (settings, spans), the mean over seeds
    mean_units: np.ndarray  # by setting

    @property
    def sound(self) -> np.ndarray:
        """By setting: whether no seed diverged."""
        return (self.runs["status"] != "diverged").all(axis=1)


def run_lineup(
    name: str, lineup: Lineup, seeds: list[int], runner: Runner, store: Store, tick: Tick
) -> Scores:
    blocks = {f"{name}/{i}": block for i, block in enumerate(pack(lineup, seeds))}
    saved = store.keys()
    missing = [task for task in blocks.items() if task[0] not in saved]
    with contextlib.closing(runner(missing, part_of(tick, 1 / max(len(missing), 1)))) as finished:
        for (key, _), arrays in finished:
            store.save(key, arrays)
    return _gather(map(store.load, blocks), len(lineup.terms), len(seeds))


def _gather(blocks: Iterable[Arrays], settings: int, seeds: int) -> Scores:
    """Blocks are added up in their own order, whichever finished first, so that the sums are repeatable."""
    runs: Arrays = {}
    sums: Arrays = {}
    for block in blocks:
        places, summed = (block.pop("setting"), block.pop("seed")), block.pop("summed_setting")
        for name, values in block.items():
            if name.startswith("summed_"):
                if name not in sums:
                    sums[name] = np.zeros((settings, *values.shape[1:]), values.dtype)
                sums[name][summed] += values / seeds
            else:
                if name not in runs:
                    runs[name] = np.empty((settings, seeds, *values.shape[1:]), values.dtype)
                runs[name][places] = values
    return Scores(runs, sums["summed_returns"], sums["summed_units"])


def _work(worker: Worker, task: Task, tick: Tick) -> Arrays:
    return worker(task[1], tick)


@contextlib.contextmanager
def open_runner(worker: Worker, options: SweepSettings) -> Iterator[Runner]:
    work, jobs = functools.partial(_work, worker), options.jobs or core_count()
    if options.scheduler:
        with connect(options.scheduler) as client:
            backlog = options.jobs or _CLUSTER_BACKLOG
            yield functools.partial(_elsewhere, client.get_executor(pure=False), work, backlog)
    elif worker.strategy and jobs > 1:  # backtesting.py holds the interpreter's lock
        with _processes(jobs) as processes:
            yield functools.partial(_elsewhere, processes, work, 2 * jobs)
    else:
        yield functools.partial(on_threads, work, jobs=jobs)


def _elsewhere(
    executor: Executor, work: Callable[[Task, Tick], Arrays], backlog: int, tasks: Iterable[Task], tick: Tick
) -> Generator[tuple[Task, Arrays], None, None]:
    """Other processes cannot tick, so progress moves a block at a time."""
    for finished in on_executor(executor, work, tasks, backlog, ignore):
        tick(1)
        yield finished


@contextlib.contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    """loky's, which can take a class from a notebook. They leave Ctrl-C to us, and end when idle."""
    import loky

    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    processes = loky.ProcessPoolExecutor(jobs, timeout=_IDLE_SECONDS, **deaf)
    try:
        yield processes
    finally:
        processes.shutdown(kill_workers=True)
