"""Loads a user's strategy from a Python file, and points its errors at the line."""

import contextlib
import hashlib
import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.trading.parameters import users_classes
from gansignal.user_code import MODULE, blamed_on_file, run_file

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy


def load_strategy(path: str) -> "type[VoteStrategy]":
    from gansignal.trading.strategy import VoteStrategy  # backtesting.py takes half a second to import

    names = run_file(path, "strategy")
    classes = {kind for kind in names.values() if inspect.isclass(kind) and kind.__module__ == MODULE}
    strategies: list[Any] = [
        kind for kind in classes if issubclass(kind, VoteStrategy) and not kind.__subclasses__()
    ]
    if len(strategies) != 1:
        listed = ", ".join(sorted(kind.__name__ for kind in strategies)) or "none"
        raise InputError(f"{path} must define one subclass of gansignal.VoteStrategy; it has {listed}.")
    strategies[0].__file__ = path
    return strategies[0]


def fingerprint(strategy: type) -> str:
    """Changes with the strategy's file or, for a class from the caller's own code, with what it defines."""
    if hasattr(strategy, "__file__"):
        return hashlib.sha256(Path(strategy.__file__).read_bytes()).hexdigest()
    members = [
        (name, _meaning(value))
        for kind in users_classes(strategy)
        for name, value in vars(kind).items()
        if name != "_abc_impl"
    ]
    return hashlib.sha256(repr(members).encode()).hexdigest()


def _meaning(value: Any) -> Any:
    """A function without its place, which changes each time that a notebook starts."""
    code = getattr(getattr(value, "fget", value), "__code__", value)
    if not inspect.iscode(code):
        return value
    return code.co_code, code.co_names, [_meaning(constant) for constant in code.co_consts]


def blamed_on(strategy: type) -> contextlib.AbstractContextManager[None]:
    """Errors in a strategy from a file are bad input. One from the caller's own code keeps its traceback."""
    return blamed_on_file(getattr(strategy, "__file__", None), "strategy")
