"""The connection to a Dask scheduler."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from typing import Any

from gansignal.compiler import source_digest
from gansignal.errors import InputError

_CONNECT_SECONDS = 5


class _Checking(Executor):
    """Sends each block with the version that it is meant for, since a worker may join at any time."""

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
def connect(address: str) -> Iterator[Executor]:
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
            yield _Checking(client)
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
