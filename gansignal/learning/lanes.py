"""A vector type for Numba: a float32 for each training of a block, so that kernels read as scalar code.

`Lanes` is LLVM's `<width x float>`, which it lowers to whatever the processor has. No operation reorders
arithmetic and only `pool` mixes lanes, so a training depends on neither its neighbours nor the width.
"""

import itertools
import operator
from collections.abc import Callable
from math import sqrt
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

Lanes = Any


class LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.FloatType(), self.width)


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    """`value` as lanes: a scalar goes to every one."""
    if kind == lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(lanes.vector(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, lanes.width)(None))


def _lanewise(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Define `function` on any mix of lanes and scalars, by the instructions that `emit` builds."""
    arity = emit.__code__.co_argcount - 1

    def widest(*kinds: Any) -> LanesType | None:
        return next((kind for kind in kinds if isinstance(kind, LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(spread(context, builder, *pair, signature.return_type) for pair in pairs))

    typers = {1: lambda a: widest(a), 2: lambda a, b: widest(a, b), 3: lambda a, b, c: widest(a, b, c)}
    type_callable(function)(lambda context: typers[arity])
    for mix in itertools.product((LanesType, types.Number), repeat=arity):
        if LanesType in mix:
            lower_builtin(function, *mix)(lower)


def _llvm(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    kind = ir.FunctionType(vector, [vector] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{vector.count}f32")
    return builder.call(function, operands)


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a x b + c, in one instruction where the processor has it."""
    return a * b + c


def if_positive(test: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return then if test > 0 else otherwise


def pool(value: Lanes) -> Lanes:
    """The sum of all lanes, in each of them."""
    return value


def shift_exponent(value: Lanes, power: Lanes) -> Lanes:
    """value x 2^n, for the whole number n in the low bits of `power` = n + ROUNDER."""
    return value * 2 ** (power - ROUNDER)


ROUNDER = 1.5 * 2**23  # adding it rounds a float32 to a whole number


def _emit_shift(builder: Any, value: Any, power: Any) -> Any:
    bits = ir.VectorType(cgutils.int32_t, value.type.count)
    shift = builder.shl(builder.bitcast(power, bits), bits([23] * bits.count))
    return builder.bitcast(builder.add(builder.bitcast(value, bits), shift), value.type)


def _emit_pool(builder: Any, value: Any) -> Any:
    lanes = range(value.type.count)
    for bit in range(lanes[-1].bit_length()):
        partners = ir.VectorType(cgutils.int32_t, len(lanes))([lane ^ 1 << bit for lane in lanes])
        value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
    return value


def _emit_choice(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


_lanewise(operator.add, lambda builder, a, b: builder.fadd(a, b))
_lanewise(operator.iadd, lambda builder, a, b: builder.fadd(a, b))
_lanewise(operator.isub, lambda builder, a, b: builder.fsub(a, b))
_lanewise(operator.sub, lambda builder, a, b: builder.fsub(a, b))
_lanewise(operator.mul, lambda builder, a, b: builder.fmul(a, b))
_lanewise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_lanewise(operator.neg, lambda builder, a: builder.fneg(a))
_lanewise(sqrt, lambda builder, a: _llvm(builder, "sqrt", a))
_lanewise(abs, lambda builder, a: _llvm(builder, "fabs", a))
_lanewise(max, lambda builder, a, b: _emit_choice(builder, a, b, a, b))
_lanewise(min, lambda builder, a, b: _emit_choice(builder, b, a, a, b))
_lanewise(fma, lambda builder, a, b, c: _llvm(builder, "fmuladd", a, b, c))
_lanewise(if_positive, lambda builder, test, a, b: _emit_choice(builder, test, test.type(None), a, b))
_lanewise(pool, _emit_pool)
_lanewise(shift_exponent, _emit_shift)
