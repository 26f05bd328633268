"""What the kernels need to know of the processor."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

_X86 = platform.machine().lower() in ("x86_64", "amd64")
_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else codegen.get_host_cpu_features()

# A narrow block fills one register. A wide one fills two, so that their latencies overlap; more would spill.
NARROW = 16 if "+avx512f" in _FEATURES.split(",") else 8
WIDE = 2 * NARROW

FLUSH_DENORMALS = 0x9FC0  # x86's default control word, with flush-to-zero and denormals-are-zero


def block_width(trainings: int) -> int:
    return NARROW if trainings <= NARROW else WIDE


@intrinsic
def swap_float_mode(typing: Any, mode: Any) -> Any:
    """Set x86's floating-point control word and return the old one; elsewhere do nothing.

    Decaying weights and idle accumulators end as denormals, which x86 can take a hundred cycles over.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not _X86:
            return values[0]
        word = cgutils.alloca_once(builder, cgutils.int32_t)

        def transfer(instruction: str) -> None:
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}")
            builder.call(function, [builder.bitcast(word, cgutils.voidptr_t)])

        transfer("stmxcsr")
        old = builder.load(word)
        builder.store(values[0], word)
        transfer("ldmxcsr")
        return old

    return types.int32(types.int32), emit
