"""What a user's strategy sets for itself, in place of the settings."""

import itertools

# A strategy's parameters, which are terms of the same name, and the settings that they come from.
PARAMETERS = {
    "open_threshold": ("open_threshold",),
    "close_threshold": ("close_threshold",),
    "flat_on_abstain": ("on_abstain",),
    "stop": ("stop_pips",),
    "target": ("target_pips",),
    "units": ("exposure", "lots"),
}


def users_classes(strategy: type) -> list[type]:
    """The strategy and those of its bases that are neither gansignal's nor a library's."""
    libraries = ("gansignal", "backtesting", "builtins", "abc", "typing")
    return [kind for kind in strategy.__mro__ if kind.__module__.partition(".")[0] not in libraries]


def parameters_set_by(strategy: type) -> list[str]:
    """Those that the user's class gives a value, even the default one. They stand against the settings."""
    defined = set(itertools.chain.from_iterable(map(vars, users_classes(strategy))))
    if not getattr(strategy, "units", 0):  # no size at all asks for that of the settings
        defined.discard("units")
    return [name for name in PARAMETERS if name in defined]
