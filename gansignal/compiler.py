"""Compiling with Numba: once, cached on disk, and never stale."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels neither allocate nor raise, so they need no reference counts and no checks for zero.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def inline(function: Function) -> Function:
    """Let kernels call a function at no cost. It stays an ordinary Python function too."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def shared(function: Function) -> Function:
    """Like `inline`, for a function too large to be copied to every place that calls it."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: Callable[..., Any], *variant: object) -> Callable[..., Any]:
    """Compile `function` at its first call. `variant` names the constants that it closes over.

    Numba's cache watches only the function's own file. Its files are named after the function,
    so a name that holds a digest of all compiled source keeps an outdated kernel from loading.
    """
    function.__qualname__ = "_".join(map(str, [function.__name__, *variant, source_digest()]))
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)


@functools.cache
def source_digest() -> str:
    """Changes with any code that trains or trades."""
    package = Path(__file__).parent
    patterns = ("compiler.py", "optimizers.py", "learning/*.py", "trading/*.py")
    files = [file for pattern in patterns for file in sorted(package.glob(pattern))]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()[:12]


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("gansignal"):
            self.announced = True
            logging.getLogger("gansignal").warning("Compiling for this processor; later runs skip this.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
