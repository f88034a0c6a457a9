"""Primitives that no legalization needs. They are for StableHLO that is read back in."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Value
from ...compiler.op_names import STOP_MARK
from ...compiler.types import Ints, TensorType
from ..registry import MlirForm, Region
from ..shapes import axis_in, checked_shape, require_some
from ..traits import ELEMENTWISE, STOPS_GRADIENT, ZERO
from .control import require_types, types_of
from .definition import mlir_attributes, primitive, primitive_with_results
from .kernel import KERNEL_PREFIX


def _opaque_to_mlir(op: Op) -> MlirForm:
    return MlirForm(op.attrs["attributes"], name=op.attrs["mlir_op"])


@primitive_with_results("gradc.opaque", to_mlir=_opaque_to_mlir)
def opaque(
    operands: Sequence[Value],
    mlir_op: str,
    element_types: Sequence[DType],
    shapes: Sequence[Ints],
    attributes: str = "",
) -> list[TensorType]:
    """An op that is emitted as it was read, such as a custom call. `attributes` is MLIR's text."""
    if f'call_target_name = "{KERNEL_PREFIX}' in attributes:
        raise Error("cannot call one of gradc's own kernels, which trust their operands")
    if len(element_types) != len(shapes):
        raise Error("needs as many element_types as shapes, one of each for a result")
    pairs = zip(element_types, shapes, strict=True)
    return [TensorType(dtype, checked_shape(shape)) for dtype, shape in pairs]


def _reduce_precision_to_mlir(op: Op) -> MlirForm:
    return MlirForm(", ".join(f"{name} = {bits} : i32" for name, bits in op.attrs.items()))


@primitive("stablehlo.reduce_precision", to_mlir=_reduce_precision_to_mlir, traits=[ELEMENTWISE])
def reduce_precision(x: Value, exponent_bits: int, mantissa_bits: int) -> TensorType:
    """Rounds to a narrower format, and keeps the dtype."""
    if not dtypes.is_float(x.dtype) or exponent_bits < 1 or mantissa_bits < 0:
        raise Error(f"cannot round {x.type} to the format e{exponent_bits}m{mantissa_bits}")
    return x.type


def _sort_by_to_mlir(op: Op) -> MlirForm:
    attributes = mlir_attributes(dimension=op.attrs["dimension"], is_stable=True)
    return MlirForm(attributes, [Region(op.attrs["comparator"])], name="stablehlo.sort")


@primitive_with_results("gradc.sort_by", to_mlir=_sort_by_to_mlir)
def sort_by(operands: Sequence[Value], dimension: int, comparator: Function) -> list[TensorType]:
    """Sorts stably by a function of two elements of each operand. It has no derivative."""
    shapes = {operand.shape for operand in operands}
    if axis_in(dimension, require_some(operands).rank) != dimension or len(shapes) > 1:
        raise Error("needs operands of one shape, and an axis that is not negative")
    elements = [TensorType(operand.dtype, ()) for operand in operands for _ in "ab"]
    require_types("the comparator's parameters", comparator.params, elements)
    require_types("the comparator's result", comparator.results, [TensorType(dtypes.BOOL, ())])
    return types_of(operands)


def _stop_to_mlir(op: Op) -> MlirForm:
    return MlirForm(mlir_attributes(**{STOP_MARK: True}), name="stablehlo.convert")


@primitive("gradc.stop_gradient", lambda x: x, _stop_to_mlir, traits=[STOPS_GRADIENT, ZERO])
def stop_gradient(x: Value) -> TensorType:
    """StopGradient in StableHLO: a conversion that does nothing, with a mark for gradc."""
    return x.type
