"""A size that means units of the instrument, even below 1."""

from collections.abc import Callable
from typing import Any


def _keeping_kind(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "Units", *arguments: Any) -> Any:
        result = operation(self, *arguments)
        return Units(result) if isinstance(result, float) else result

    return method


class Units(float):
    """backtesting.py takes a size below 1 for a share of the margin, but 0.2 of a Bitcoin is a size too.

    So the sizes that gansignal hands to a strategy are of this kind, as is whatever is computed from them.
    """

    __array_priority__ = 100  # NumPy's numbers then leave `weight * units` to these methods

    __add__, __radd__ = _keeping_kind(float.__add__), _keeping_kind(float.__radd__)
    __sub__, __rsub__ = _keeping_kind(float.__sub__), _keeping_kind(float.__rsub__)
    __mul__, __rmul__ = _keeping_kind(float.__mul__), _keeping_kind(float.__rmul__)
    __truediv__, __round__ = _keeping_kind(float.__truediv__), _keeping_kind(float.__round__)
    __neg__, __abs__ = _keeping_kind(float.__neg__), _keeping_kind(float.__abs__)
