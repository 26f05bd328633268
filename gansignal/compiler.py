"""Compiling with Numba: once, cached on disk, and never stale."""

import functools
import hashlib
import logging
import types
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


@functools.cache
def kernel(function: Any, *variant: int) -> Callable[..., Any]:
    """`function`, compiled at its first call. `variant` tells apart the types that it is called with.

    Numba's cache watches only the function's own file, and names its files after the function. So the
    name holds a digest of all compiled source, which keeps an outdated kernel from loading, and the
    variant, which keeps processes that compile at the same time out of each other's files.
    """
    named = types.FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = "_".join(map(str, [function.__name__, *variant, source_digest()]))
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(named)


@functools.cache
def source_digest() -> str:
    """Changes with any code that trains, trades or packs a sweep's blocks."""
    package = Path(__file__).parent
    patterns = [
        "compiler",
        "schedules",
        "optimizers",
        "settings/fit",
        "learning/*",
        "trading/*",
        "study/sweeping/*",
    ]
    files = [file for pattern in patterns for file in sorted(package.glob(f"{pattern}.py"))]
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
