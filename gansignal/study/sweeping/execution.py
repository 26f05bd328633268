"""Runs the blocks that a store lacks, on threads or on a Dask cluster, and gathers them all."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gansignal.parallel import Tick, ignore, on_executor, on_threads, part_of
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.cluster import connect
from gansignal.study.sweeping.plan import Block, Lineup, pack
from gansignal.study.sweeping.store import Store
from gansignal.study.sweeping.work import Arrays, Worker

Task = tuple[str, Block]
Runner = Callable[[Iterable[Task], Tick], Generator[tuple[Task, Arrays], None, None]]

_CLUSTER_BACKLOG = 256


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
    work = functools.partial(_work, worker)
    if options.scheduler is None:
        yield functools.partial(on_threads, work, jobs=options.jobs)
        return
    with connect(options.scheduler) as client:

        def on_cluster(tasks: Iterable[Task], tick: Tick) -> Generator[tuple[Task, Arrays], None, None]:
            executor = client.get_executor(pure=False)
            for finished in on_executor(executor, work, tasks, options.jobs or _CLUSTER_BACKLOG, ignore):
                tick(1)
                yield finished

        yield on_cluster
