"""Primitives that no legalization needs. They are for StableHLO that is read back in."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Value
from ...compiler.op_names import STOP_MARK
from ...compiler.types import Ints, TensorType
from ..registry import Region, Spelling
from ..shapes import axis_in, checked_shape
from ..traits import ELEMENTWISE, STOPS_GRADIENT, ZERO
from .control import require_types, types_of
from .definition import mlir_attributes, primitive, primitive_with_results


def _spell_opaque(op: Op) -> Spelling:
    return Spelling(op.attrs["attributes"], name=op.attrs["mlir_op"])


@primitive_with_results("gradc.opaque", spell=_spell_opaque)
def opaque(
    operands: Sequence[Value],
    mlir_op: str,
    element_types: Sequence[DType],
    shapes: Sequence[Ints],
    attributes: str = "",
) -> list[TensorType]:
    """An op that is emitted as it was read, such as a custom call. `attributes` is MLIR's text."""
    pairs = zip(element_types, shapes, strict=True)
    return [TensorType(dtype, checked_shape(shape)) for dtype, shape in pairs]


def _spell_reduce_precision(op: Op) -> Spelling:
    return Spelling(", ".join(f"{name} = {bits} : i32" for name, bits in op.attrs.items()))


@primitive("stablehlo.reduce_precision", spell=_spell_reduce_precision, traits=[ELEMENTWISE])
def reduce_precision(x: Value, exponent_bits: int, mantissa_bits: int) -> TensorType:
    """Rounds to a narrower format, and keeps the dtype."""
    if not dtypes.is_float(x.dtype) or exponent_bits < 1 or mantissa_bits < 0:
        raise Error(f"cannot round {x.type} to the format e{exponent_bits}m{mantissa_bits}")
    return x.type


def _spell_sort_by(op: Op) -> Spelling:
    attributes = mlir_attributes(dimension=op.attrs["dimension"], is_stable=True)
    return Spelling(attributes, [Region(op.attrs["comparator"])], name="stablehlo.sort")


@primitive_with_results("gradc.sort_by", spell=_spell_sort_by)
def sort_by(operands: Sequence[Value], dimension: int, comparator: Function) -> list[TensorType]:
    """Sorts stably by a function of two elements of each operand. It has no derivative."""
    shapes = {each.shape for each in operands}
    if axis_in(dimension, operands[0].rank) != dimension or len(shapes) > 1:
        raise Error("needs operands of one shape, and an axis that is not negative")
    elements = [TensorType(each.dtype, ()) for each in operands for _ in "ab"]
    require_types("the comparator's parameters", comparator.params, elements)
    require_types("the comparator's result", comparator.results, [TensorType(dtypes.BOOL, ())])
    return types_of(operands)


def _spell_stop(op: Op) -> Spelling:
    return Spelling(mlir_attributes(**{STOP_MARK: True}), name="stablehlo.convert")


@primitive("gradc.stop_gradient", lambda x: x, _spell_stop, traits=[STOPS_GRADIENT, ZERO])
def stop_gradient(x: Value) -> TensorType:
    """StopGradient in StableHLO: a conversion that does nothing, with a mark for gradc."""
    return x.type
