"""The connection to a Dask scheduler."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

from gansignal.compiler import source_digest
from gansignal.errors import InputError

_CONNECT_SECONDS = 5


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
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
        digests = client.run(source_digest, on_error="return")
        if strangers := [worker for worker, digest in digests.items() if digest != source_digest()]:
            raise InputError(
                f"The Dask worker at {strangers[0]} lacks this version of gansignal: install it there."
            )
        if not digests:
            logging.getLogger("gansignal").warning("The scheduler has no workers yet; waiting for one.")
        try:
            yield client
        except (CancelledError, distributed.KilledWorker) as error:
            raise InputError(
                f"The Dask cluster at {address} failed ({type(error).__name__}). "
                "What was saved is kept: restart it, and the same command carries on."
            ) from error
