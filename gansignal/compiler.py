"""Compiling with Numba: once, cached on disk, and never stale."""

import contextlib
import functools
import hashlib
import logging
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels neither allocate nor raise, so they need no reference counts and no checks for zero.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINED_ANYWHERE = ("compiler.py", "optimizers.py", "settings/fit.py")
_ENGINE = (
    *_INLINED_ANYWHERE,
    "schedules.py",
    "markets",
    "learning",
    "signals",
    "trading",
    "verdict",
    "study",
)


def inline(function: Function) -> Function:
    """Let kernels call a function at no cost. It stays an ordinary Python function too."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def shared(function: Function) -> Function:
    """Like `inline`, for a function too large to be copied to every place that calls it."""
    return register_jitable(forceinline=False, **_OPTIONS)(function)  # or it inherits its caller's choice


def expanded(function: Function) -> Function:
    """Like `inline`, for a function that returns room on the stack: its text becomes part of its caller's."""
    return register_jitable(inline="always", **_OPTIONS)(function)


@functools.cache
def kernel(function: Any, *variant: int) -> Callable[..., Any]:
    """`function`, compiled at its first call. `variant` tells apart the types that it is called with.

    Numba's cache watches only the function's own file, and names its files after the function. So the
    name holds a digest of all that it may inline, which keeps an outdated kernel from loading, and the
    variant, which keeps processes that compile at the same time out of each other's files.
    """
    digest = source_digest(function.__module__.split(".")[1], *_INLINED_ANYWHERE)
    named = types.FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = "_".join(map(str, [function.__name__, *variant, digest]))
    compiled = numba.njit(nogil=True, **_OPTIONS)(named)
    with contextlib.suppress(RuntimeError, OSError):  # there is nowhere to write a cache
        compiled._cache = _Cache(named)
    return compiled


class _Cache(FunctionCache):
    """A cache only saves time, so whatever goes wrong with it costs one compilation and nothing else."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle may raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


@functools.cache
def source_digest(*parts: str) -> str:
    """Changes with the source of these parts of the package; by default, all that decide a run's figures."""
    package = Path(__file__).parent
    paths = [package / part for part in parts or _ENGINE]
    files = [file for path in paths for file in ([path] if path.is_file() else sorted(path.rglob("*.py")))]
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
