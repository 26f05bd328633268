"""Memory for kernels. `Vectors` is a pointer: `vectors[i]` reads or writes lanes, `vectors + i` moves on."""

import math
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from gansignal.learning.lanes import LanesType, spread

Vectors = Any

_CACHE_LINE = 64


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array, lanes on its last axis, whose vectors do not straddle cache lines."""
    size = 4 * math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(shape)


def in_lanes(trainings: Any, width: int) -> np.ndarray:
    """An array with a training on each first index, turned to have one in each lane. Spare lanes are zero."""
    values = np.moveaxis(np.asarray(trainings), 0, -1)
    lanes = aligned_zeros(*values.shape[:-1], width)
    lanes[..., : values.shape[-1]] = values
    return lanes


def out_of_lanes(lanes: np.ndarray, count: int) -> np.ndarray:
    """The reverse of `in_lanes`, for the first `count` of them."""
    return np.moveaxis(lanes[..., :count], -1, 0).copy()


class VectorsType(types.Type):
    def __init__(self, width: int) -> None:
        self.lanes = LanesType(width)
        super().__init__(f"Vectors{width}")


register_model(VectorsType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, kind.lanes.vector.as_pointer())
)


@intrinsic
def vectors_of(typing: Any, array: Any, width: Any) -> Any:
    """The vectors of a contiguous float32 array whose last axis has the Fixed length `width`."""
    vectors = VectorsType(width.value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.bitcast(data, context.get_value_type(vectors))

    return vectors(array, width), emit


@intrinsic
def local_vectors(typing: Any, count: Any, width: Any) -> Any:
    """A Fixed `count` of vectors on the stack. Nothing aliases them, so they can stay in registers."""
    vectors = VectorsType(width.value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, vectors.lanes.vector, size=count.value)

    return vectors(count, width), emit


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    return lambda vectors, index: vectors if isinstance(vectors, VectorsType) else None


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    return lambda vectors, index: vectors.lanes if isinstance(vectors, VectorsType) else None


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    return lambda vectors, index, value: types.none if isinstance(vectors, VectorsType) else None


@lower_builtin(operator.add, VectorsType, types.Any)
def _offset(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(
        values[0], [context.cast(builder, values[1], signature.args[1], types.int64)], inbounds=True
    )


@lower_builtin(operator.getitem, VectorsType, types.Any)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_offset(context, builder, signature, values), align=4)


@lower_builtin(operator.setitem, VectorsType, types.Any, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = spread(context, builder, values[2], signature.args[2], signature.args[0].lanes)
    builder.store(lanes, _offset(context, builder, signature, values), align=4)
    return context.get_dummy_value()
