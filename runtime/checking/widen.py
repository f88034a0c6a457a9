"""Retypes a function of primitives to f64 and c128, so that finite differences are accurate.

It runs after legalization, since many of TensorFlow's ops take nothing wider than f32.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.ir import Function, Op, Value, map_functions
from ...compiler.types import TensorType
from ...lowering import hlo, traits
from ...lowering.builder import Builder, constant, current


def wide_dtype(dtype: DType) -> DType:
    if dtypes.is_complex(dtype):
        return dtypes.C128
    return dtypes.F64 if dtypes.is_float(dtype) else dtype


def _wide_type(value: Value) -> TensorType:
    return TensorType(wide_dtype(value.dtype), value.shape)


def widen(function: Function) -> Function:
    with Builder() as builder:
        params = [builder.parameter(_wide_type(param), param.name) for param in function.params]
        return builder.finish(builder.inline(function, params, _widen_op))


def _widen_op(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
    if op.name == "Const":
        return [constant(op.attrs["value"].array.astype(wide_dtype(op.result.dtype)))]
    if op.name in traits.BIT_LEVEL:
        narrow = [hlo.cast(new, old.dtype) for new, old in zip(operands, op.operands, strict=True)]
        return [hlo.cast(y, wide_dtype(y.dtype)) for y in current().copy(op, narrow)]
    attrs = dict(map_functions(op.attrs, widen))
    if "dtype" in attrs:
        attrs["dtype"] = wide_dtype(attrs["dtype"])
    return current().append(op.name, operands, attrs, map(_wide_type, op.results))
