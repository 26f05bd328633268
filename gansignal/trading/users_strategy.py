"""A user's strategy class: loading it from a file, what it sets for itself, and what it holds."""

import contextlib
import copy
import hashlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.user_code import MODULE, blamed_on_file, run_file

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

# A strategy's parameters, which are terms of the same name, and the settings that they come from.
PARAMETERS = {
    "open_threshold": ("open_threshold",),
    "close_threshold": ("close_threshold",),
    "flat_on_abstain": ("on_abstain",),
    "stop": ("stop_pips",),
    "target": ("target_pips",),
    "units": ("exposure", "lots"),
}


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


def _users_classes(strategy: type) -> list[type]:
    """The strategy and those of its bases that are neither gansignal's nor a library's."""
    libraries = ("gansignal", "backtesting", "builtins", "abc", "typing")
    return [kind for kind in strategy.__mro__ if kind.__module__.partition(".")[0] not in libraries]


def parameters_set_by(strategy: type) -> list[str]:
    """Those that the user's class gives a value, even the default one. They override the settings."""
    defined = {name for kind in _users_classes(strategy) for name in vars(kind)}
    if not getattr(strategy, "units", 0):  # no size at all asks for that of the settings
        defined.discard("units")
    return [name for name in PARAMETERS if name in defined]


def fingerprint(strategy: type) -> str:
    """Changes with the strategy's file or, for a class from the caller's own code, with what it defines."""
    if hasattr(strategy, "__file__"):
        return hashlib.sha256(Path(strategy.__file__).read_bytes()).hexdigest()
    members = [
        (name, _without_address(value))
        for kind in _users_classes(strategy)
        for name, value in vars(kind).items()
        if name != "_abc_impl"
    ]
    return hashlib.sha256(repr(members).encode()).hexdigest()


def _without_address(value: Any) -> Any:
    """A function as its code. Its repr has its address, which changes each time that a notebook starts."""
    code = getattr(getattr(value, "fget", value), "__code__", value)
    if not inspect.iscode(code):
        return value
    return code.co_code, code.co_names, [_without_address(constant) for constant in code.co_consts]


def blamed_on(strategy: type) -> contextlib.AbstractContextManager[None]:
    """Errors in a strategy from a file are bad input. One from the caller's own code keeps its traceback."""
    return blamed_on_file(getattr(strategy, "__file__", None), "strategy")


@contextlib.contextmanager
def class_state_kept(strategy: type) -> Iterator[None]:
    """A run works on copies of what the user's classes hold, so that nothing leaks into the next one."""
    originals = {kind: _state_of(kind) for kind in _users_classes(strategy)}
    for kind, state in originals.items():
        for name, value in state.items():
            with contextlib.suppress(Exception):  # what cannot be copied, such as a lock, is shared
                setattr(kind, name, copy.deepcopy(value))
    try:
        yield
    finally:
        for kind, state in originals.items():
            for name in _state_of(kind).keys() - state.keys():
                delattr(kind, name)
            for name, value in state.items():
                setattr(kind, name, value)


def _state_of(kind: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(kind).items()
        if not (name.endswith("__") or name == "_abc_impl" or hasattr(value, "__get__"))
    }
