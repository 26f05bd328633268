"""Runs the blocks that a store lacks, on threads, processes or a Dask cluster, and saves their results."""

import contextlib
import dataclasses
import logging
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from typing import NamedTuple

from gansignal.errors import InputError
from gansignal.parallel import Tick, core_count, ignore, on_executor, on_threads, part_of
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.cluster import connect
from gansignal.study.sweeping.store import Store

_CLUSTER_BACKLOG = 256
_IDLE_SECONDS = 30


class Block(NamedTuple):
    """What one core does between two saves."""

    keys: list[str]
    work: Callable[[Tick], list[bytes]]  # gives a result for each key
    share: float  # what its ticks add up to
    author: str | None  # the user's code that it runs


Runner = Callable[[Iterable[Block], Tick], Generator[tuple[Block, list[bytes]], None, None]]


@dataclasses.dataclass(frozen=True)
class Workshop:
    """One place for blocks to run, and the store that they fill."""

    store: Store
    runner: Runner

    def run(self, blocks: Iterable[Block], tick: Tick) -> None:
        with contextlib.closing(self.runner(blocks, tick)) as finished:
            for block, results in finished:
                self.store.save(dict(zip(block.keys, results, strict=True)), block.author)

    def confirm(self, block: Block) -> None:
        """Call it before trusting a block's one result. The first that a user's code left is run again."""
        (key,), author = block.keys, block.author or ""
        if key in self.store.unconfirmed.get(author, ()):
            earlier, saved = self.store.unconfirmed.pop(author), self.store.load(key)
            self.run([block], ignore)
            if self.store.load(key) != saved:
                self.store.forget(earlier - {key})
                logging.getLogger("gansignal").warning(
                    f"{author} no longer gives the results that were saved, so its runs start again."
                )


@contextlib.contextmanager
def open_runners(options: SweepSettings, has_strategy: bool) -> Iterator[tuple[Runner, Runner]]:
    """Where votes are cast, and where they are traded. The ledger is quicker than sending it the votes."""
    jobs = options.jobs or core_count()

    def here(blocks: Iterable[Block], tick: Tick) -> Generator[tuple[Block, list[bytes]], None, None]:
        return on_threads(_work, blocks, tick, jobs)

    if options.scheduler:
        with connect(options.scheduler) as cluster:
            far = _elsewhere(cluster, options.jobs or _CLUSTER_BACKLOG)
            yield far, far if has_strategy else here
    elif has_strategy and jobs > 1:  # backtesting.py holds the interpreter's lock
        with _processes(jobs) as processes:
            yield here, _elsewhere(processes, 2 * jobs)
    else:
        yield here, here


def _work(block: Block, tick: Tick) -> list[bytes]:
    return block.work(part_of(tick, block.share))


def _elsewhere(executor: Executor, backlog: int) -> Runner:
    def run(blocks: Iterable[Block], tick: Tick) -> Generator[tuple[Block, list[bytes]], None, None]:
        """Other processes cannot tick, so progress moves a block at a time."""
        for block, results in on_executor(executor, _work, blocks, backlog, ignore):
            tick(block.share)
            yield block, results

    return run


@contextlib.contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    """loky's, which can take a class from a notebook. They leave Ctrl-C to us, and end when idle."""
    import loky

    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    processes = loky.ProcessPoolExecutor(jobs, timeout=_IDLE_SECONDS, **deaf)
    try:
        yield processes
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed or crashed, perhaps for lack of memory. What was saved is kept: "
            "the same command carries on, and fewer --jobs take less memory."
        ) from error
    finally:
        processes.shutdown(kill_workers=True)
