"""Integers that are part of a kernel's type, so that each value compiles to code of its own."""

from typing import Any

from numba import types
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, lower_cast, models, register_model, typeof_impl, unbox


class Fixed(int):
    """Passed to a kernel, this is a constant in every function that it reaches: loops over it unroll."""


class FixedType(types.Type):
    def __init__(self, value: int) -> None:
        self.value = value
        super().__init__(f"Fixed{value}")

    def can_convert_to(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.promote if other == types.int64 else None


register_model(FixedType)(models.OpaqueModel)
typeof_impl.register(Fixed)(lambda value, context: FixedType(int(value)))
unbox(FixedType)(lambda kind, value, unboxer: NativeValue(unboxer.context.get_dummy_value()))


@lower_cast(FixedType, types.Integer)
def _as_constant(context: Any, builder: Any, fixed: FixedType, kind: types.Integer, value: Any) -> Any:
    return context.get_constant(kind, fixed.value)
