"""Results as bytes, to be saved, sent and compared. Reading them runs no code, as a pickle's would."""

import hashlib
from typing import Any

import msgspec
import numpy as np

_ARRAY = 1


def pack(result: Any) -> bytes:
    """Lists and dicts of plain values and arrays."""
    return msgspec.msgpack.encode(result, enc_hook=_encode)


def unpack(packed: bytes) -> Any:
    """Its arrays are read-only."""
    return msgspec.msgpack.decode(packed, ext_hook=_decode)


def digest(*inputs: Any) -> str:
    return hashlib.sha256(pack(inputs)).hexdigest()[:24]


def _encode(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return msgspec.msgpack.Ext(
        _ARRAY, msgspec.msgpack.encode((value.dtype.str, value.shape, value.tobytes()))
    )


def _decode(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, values = msgspec.msgpack.decode(data)
    return np.frombuffer(values, dtype).reshape(shape)
