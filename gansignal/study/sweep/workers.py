"""Runs a sweep's tasks on threads, processes or a Dask cluster, and saves their results."""

import contextlib
import dataclasses
import importlib
import logging
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from itertools import chain
from typing import Any, NamedTuple

from gansignal.compiler import source_digest
from gansignal.errors import InputError
from gansignal.parallel import Tick, core_count, ignore, on_executor, on_threads, part_of
from gansignal.settings import SweepSettings
from gansignal.study.sweep.store import Store

_CLUSTER_BACKLOG = 256
_CONNECT_SECONDS = 5
_IDLE_SECONDS = 30


class Task(NamedTuple):
    """What one core does between two saves."""

    keys: list[str]
    work: Callable[[Tick], list[bytes]]  # gives a result for each key
    share: float  # what its ticks add up to
    author: str | None = None  # the user's code that its results rest on, as a message would name it
    runs_strategy: bool = False


@dataclasses.dataclass(frozen=True)
class Workers:
    """A cluster, or else threads, which hand a strategy's tasks on to the `processes` if there are any."""

    store: Store
    at_once: int
    cluster: Executor | None = None
    processes: Executor | None = None

    def run(self, tasks: Iterable[Task], tick: Tick, rehearsal: Task | None = None) -> None:
        """A `rehearsal` starts first and runs beside the tasks. Nothing is saved unless it succeeds."""
        unsaved = []
        with contextlib.closing(
            self._finished(chain([rehearsal] if rehearsal else [], tasks), tick)
        ) as finished:
            for task, results in finished:
                unsaved.append((dict(zip(task.keys, results, strict=True)), task.author))
                if task is rehearsal:
                    rehearsal = None
                while unsaved and not rehearsal:
                    self.store.save(*unsaved.pop())

    def confirm(self, task: Task) -> None:
        """Call it before trusting a task's saved result. The first that a user's code left is run again."""
        (key,), author = task.keys, task.author or ""
        if key in self.store.unconfirmed.get(author, ()):
            earlier, saved = self.store.unconfirmed.pop(author), self.store.load([key])
            self.run([task], ignore)
            if self.store.load([key]) != saved:
                self.store.forget(earlier - {key})
                logging.getLogger("gansignal").warning(
                    f"{author} no longer gives the results that were saved, so its runs start again."
                )

    def _finished(self, tasks: Iterable[Task], tick: Tick) -> Generator[tuple[Task, list[bytes]], None, None]:
        """Other processes cannot tick, so there progress moves a task at a time."""
        if self.cluster:
            for task, results in on_executor(self.cluster, _work, tasks, self.at_once, ignore):
                tick(task.share)
                yield task, results
        else:
            yield from on_threads(self._on_a_thread, tasks, tick, self.at_once)

    def _on_a_thread(self, task: Task, tick: Tick) -> list[bytes]:
        if not (self.processes and task.runs_strategy):
            return _work(task, tick)
        results = self.processes.submit(_work, task, ignore).result()
        tick(task.share)
        return results


@contextlib.contextmanager
def open_workers(
    store: Store, options: SweepSettings, has_strategy: bool
) -> Iterator[tuple[Workers, Workers]]:
    """Those that cast the votes, and those that trade them."""
    jobs = options.jobs or core_count()
    threads = Workers(store, jobs)
    if options.scheduler:
        with _cluster(options.scheduler) as cluster:
            remote = Workers(store, options.jobs or _CLUSTER_BACKLOG, cluster=cluster)
            yield remote, remote if has_strategy else threads  # the ledger is quicker than sending it votes
    elif has_strategy and jobs > 1:  # backtesting.py holds the interpreter's lock
        with _processes(jobs) as processes:
            # Trading's threads only wait, and two for each process keep its next task ready.
            yield Workers(store, jobs, processes=processes), Workers(store, 2 * jobs, processes=processes)
    else:
        yield threads, threads


def _work(task: Task, tick: Tick) -> list[bytes]:
    return task.work(part_of(tick, task.share))


@contextlib.contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    """loky's, which can take a class from a notebook. They leave Ctrl-C to us, and end when idle."""
    import loky

    deaf_to_ctrl_c = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    processes = loky.ProcessPoolExecutor(jobs, timeout=_IDLE_SECONDS, **deaf_to_ctrl_c)
    try:
        for _ in range(jobs):
            processes.submit(_import_libraries)
        yield processes
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed or crashed, perhaps for lack of memory. What was saved is kept: "
            "the same command carries on, and fewer --jobs take less memory."
        ) from error
    finally:
        processes.shutdown(kill_workers=True)


def _import_libraries() -> None:
    """A new process needs a second or two for this, and spends them while the votes are being cast."""
    importlib.import_module("gansignal.trading.strategy")


class _VersionedExecutor(Executor):
    """Sends each task with the version that it is meant for, since a worker may join at any time."""

    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        import cloudpickle

        version = source_digest()

        # A nested function travels as code, so it runs even where gansignal is missing or is another.
        def run_if_same_version(sealed: bytes) -> Any:
            import pickle

            import distributed

            try:
                from gansignal.compiler import source_digest
            except ImportError:
                raise ImportError(name="gansignal", path=distributed.get_worker().address) from None
            if source_digest() != version:
                raise ImportError(name="gansignal", path=distributed.get_worker().address)
            work, arguments, keywords = pickle.loads(sealed)
            return work(*arguments, **keywords)

        return self._executor.submit(run_if_same_version, cloudpickle.dumps((work, arguments, keywords)))


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or check the address."
        ) from None
    with client:
        if not client.nthreads():
            logging.getLogger("gansignal").warning("The scheduler has no workers yet; waiting for one.")
        try:
            yield _VersionedExecutor(client)
        except ImportError as error:
            if error.name != "gansignal":
                raise
            raise InputError(
                f"The Dask worker at {error.path} lacks this version of gansignal: install it there, "
                "and the same command carries on. None of that worker's figures was saved."
            ) from None
        except (CancelledError, distributed.KilledWorker) as error:
            raise InputError(
                f"The Dask cluster at {address} failed ({type(error).__name__}). "
                "What was saved is kept: restart it, and the same command carries on."
            ) from error
