"""TensorFlow's ops, left out where they would change nothing."""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.dtypes import DType
from ..compiler.ir import Value
from ..compiler.types import Ints
from . import hlo, ops


def conj(x: Value) -> Value:
    return ops.Conj(x) if dtypes.is_complex(x.dtype) else x


def cast(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else ops.Cast(x, DstT=dtype)


def reshape(x: Value, shape: Ints) -> Value:
    return x if x.shape == tuple(shape) else ops.Reshape(x, hlo.sizes(shape))


def transpose(x: Value, permutation: Ints) -> Value:
    is_in_order = list(permutation) == sorted(permutation)
    return x if is_in_order else ops.Transpose(x, hlo.sizes(permutation))


def broadcast_to(x: Value, shape: Ints) -> Value:
    return x if x.shape == tuple(shape) else ops.BroadcastTo(x, hlo.sizes(shape))
