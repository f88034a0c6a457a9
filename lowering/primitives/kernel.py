"""A call of one of the kernels in `kernels/`, through XLA's foreign function interface."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.types import Ints, Shape, TensorType
from ..registry import MlirForm
from ..traits import COSTLY, READS_MEMORY, WRITES_MEMORY
from .definition import mlir_attributes, primitive_with_results

KERNEL = "gradc.kernel"
KERNEL_PREFIX = "gradc_"  # Of a kernel's symbol in its library, and of its name in XLA.


@dataclass(frozen=True)
class Kernel:
    """What a call passes besides its operands. No program's text can spell it."""

    name: str
    settings: Shape  # The fields of the kernel's structure, in order.
    result_shapes: tuple[Shape, ...]  # All results are f32.
    numbers: tuple[float, ...] = ()
    low: float = -math.inf  # The bounds that it clips to.
    high: float = math.inf
    # Of a last operand that it can add to its first result, over and over, before it clips that.
    addend_size: int = 0
    in_place: int | None = None  # The result that it could write over its first operand.
    overwrites: bool = False  # Whether it does.


def _kernel_to_mlir(op: Op) -> MlirForm:
    kernel: Kernel = op.attrs["kernel"]
    bits = np.array([kernel.low, kernel.high, *kernel.numbers], np.float32).view(np.uint32)
    numbers = f"array<f32: {', '.join(f'0x{number:08X}' for number in bits)}>"
    path = [kernel.in_place] if len(op.results) > 1 else []
    alias = (
        f"#stablehlo.output_operand_alias<output_tuple_indices = {path}, "
        "operand_index = 0, operand_tuple_indices = []>"
    )
    attributes = mlir_attributes(
        call_target_name=f'"{KERNEL_PREFIX}{kernel.name}"',
        api_version="4 : i32",
        backend_config=f"{{{mlir_attributes(numbers=numbers, settings=kernel.settings)}}}",
        operand_layouts=_row_major(op.operands),
        result_layouts=_row_major(op.results),
        output_operand_aliases=f"[{alias}]" if kernel.overwrites else "[]",
    )
    return MlirForm(attributes, name="stablehlo.custom_call")


def _row_major(values: Sequence[Value]) -> str:
    def layout(rank: int) -> str:
        axes = list(reversed(range(rank)))
        return f"dense<{axes or ''}> : tensor<{rank}xindex>"

    return f"[{', '.join(layout(value.rank) for value in values)}]"


@primitive_with_results(
    KERNEL, to_mlir=_kernel_to_mlir, traits=[COSTLY, READS_MEMORY, WRITES_MEMORY]
)
def kernel_op(operands: Sequence[Value], kernel: Kernel) -> list[TensorType]:
    if not isinstance(kernel, Kernel):
        raise Error("is made by gradc's own passes alone")
    return [TensorType(dtypes.F32, shape) for shape in kernel.result_shapes]


def call_kernel(
    name: str, operands: Sequence[Value], settings: Ints, *shapes: Ints, **fields: Any
) -> Sequence[Value]:
    """Calls a kernel whose results have these shapes."""
    kernel = Kernel(name, tuple(map(int, settings)), tuple(map(tuple, shapes)), **fields)
    return kernel_op(operands, kernel)


def written_over_operand(op: Op) -> Value | None:
    """The result that a kernel writes over its first operand, if the op is such a kernel."""
    if op.name != KERNEL or not op.attrs["kernel"].overwrites:
        return None
    index: int = op.attrs["kernel"].in_place
    return op.results[index]


def table_of(x: Value) -> tuple[int, int]:
    """The rows and the columns of `x`, whose last axis is a row."""
    return x.size // x.shape[-1], x.shape[-1]
