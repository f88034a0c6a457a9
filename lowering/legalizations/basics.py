"""Identities, casts, and ops that make a tensor or tell its shape."""

from __future__ import annotations

import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import may_ascend
from ...compiler.types import UNKNOWN_SIZE, Ints, format_shape
from .. import hlo
from ..affine import affine_elements
from ..bounded.sizes import as_size, as_sizes, assume_size, bounding_for, require
from ..folding import known, known_sizes, static, static_int, static_ints
from ..registry import legalizes
from ..shapes import (
    axis_in,
    broadcast_shapes,
    checked_shape,
    require_rank,
    require_shape,
    require_some,
)
from ..traits import COPIES, EXPANDS, STOPS_GRADIENT, ZERO


@legalizes("Identity", "Snapshot", traits=[COPIES])
@legalizes("DeepCopy", "GuaranteeConst", "Copy", "CopyHost")
@legalizes("StopGradient", derivative=ZERO, traits=[COPIES, STOPS_GRADIENT])
@legalizes("PreventGradient", "CheckNumerics", "CheckNumericsV2")
@legalizes("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugGradientIdentity")
@legalizes("PlaceholderWithDefault")
def identity(x: Value) -> Value:
    return x


@legalizes("IdentityN")
def identity_n(inputs: Sequence[Value]) -> Sequence[Value]:
    return inputs


@legalizes("EnsureShape")
def ensure_shape(x: Value, *, shape: Ints | None) -> Value:
    if shape is not None:
        for axis, size in enumerate(shape[: x.rank]):
            x = x if size == UNKNOWN_SIZE else assume_size(x, axis, size)
        pairs = zip(shape, x.shape, strict=False)
        if len(shape) != x.rank or any(size not in (UNKNOWN_SIZE, has) for size, has in pairs):
            raise Error(f"needs a tensor of shape {format_shape(shape)}, not {x.type}")
    return x


def _can_truncate(source: DType, target: DType) -> bool:
    """Whether TensorFlow heeds `Truncate` for these dtypes. For others it rounds to nearest."""
    if target == dtypes.BF16:
        return source == dtypes.F32
    if dtypes.is_complex(target):
        return dtypes.is_complex(source)
    return dtypes.is_inexact(source) and dtypes.is_float(target)


def _truncated(x: Value, dtype: DType) -> Value:
    """`x` without the bits of its mantissa that `dtype` has no room for."""
    if dtypes.is_complex(x.dtype):
        return hlo.complex(_truncated(hlo.real(x), dtype), _truncated(hlo.imag(x), dtype))
    lost = ml_dtypes.finfo(x.dtype).nmant - ml_dtypes.finfo(dtype).nmant
    if lost <= 0:
        return x
    bits = hlo.bitcast(x, np.dtype(f"i{x.dtype.itemsize}"))
    return hlo.select(hlo.is_nan(x), x, hlo.bitcast(hlo.and_(bits, -(1 << lost)), x.dtype))


@legalizes("Cast")
def cast(x: Value, *, DstT: DType, Truncate: bool) -> Value:
    if Truncate and _can_truncate(x.dtype, DstT):
        x = _truncated(x, dtypes.real_part(DstT))
    if dtypes.is_complex(x.dtype) and not dtypes.is_complex(DstT):
        x = hlo.real(x)
    return hlo.cast(x, DstT)


@legalizes("Bitcast", derivative=ZERO)
def bitcast(x: Value, *, type: DType) -> Value:
    """Reinterprets the bits. A complex number is its real part followed by its imaginary part."""
    if x.dtype == type:
        return x
    ratio = type.itemsize // x.dtype.itemsize
    if ratio > 1 and x.shape[-1:] != (ratio,):
        raise Error(f"needs a last axis of size {ratio} to make {dtypes.name_of(type)} of {x.type}")
    if not (dtypes.is_complex(x.dtype) or dtypes.is_complex(type)):
        return hlo.bitcast(x, type)
    split = [x.dtype.itemsize // type.itemsize] if ratio == 0 else []
    shape = x.shape[:-1] if ratio > 1 else (*x.shape, *split)
    parts = hlo.stack([hlo.real(x), hlo.imag(x)], -1) if dtypes.is_complex(x.dtype) else x
    octets, part_type = hlo.bitcast(parts, dtypes.U8), dtypes.real_part(type)
    if not dtypes.is_complex(type):
        octets_shape = (*shape, type.itemsize) if type.itemsize > 1 else shape
        return hlo.bitcast(hlo.reshape(octets, octets_shape), type)
    pairs = hlo.bitcast(hlo.reshape(octets, (*shape, 2, part_type.itemsize)), part_type)
    return hlo.squeeze(hlo.complex(*hlo.split(pairs, -1, [1, 1])), -1)


@legalizes("ZerosLike", fill=0, derivative=ZERO)
@legalizes("OnesLike", fill=1, derivative=ZERO)
def filled_like(x: Value, *, fill: int) -> Value:
    return hlo.full_like(x, fill)


@legalizes("Fill")
def fill(dims: Value, value: Value) -> Value:
    require_rank(value, "value", 0)
    return hlo.broadcast_to(value, as_sizes(dims))


@legalizes("Empty", derivative=ZERO)
def empty(shape: Value, *, dtype: DType) -> Value:
    return hlo.full(checked_shape(as_sizes(shape)), 0, dtype)


def _run_time_length(start: Value, limit: Value, delta: Value) -> int:
    bounding_for(next(x for x in (delta, limit, start) if known(x) is None))
    require(hlo.not_equal(delta, 0), "the delta of this range is 0")
    if dtypes.is_integer(delta.dtype):
        distance = limit if known(start) == 0 else limit - start
        return as_size(distance if known(delta) == 1 else -(-distance // delta))
    steps = hlo.ceil(hlo.divide(hlo.widen(limit - start), hlo.widen(delta)))
    return as_size(hlo.cast(hlo.select(hlo.is_nan(steps), -1, steps), dtypes.I64))


def _range_length(start: Value, limit: Value, delta: Value) -> int:
    """Counts a range's elements. The count is static if `limit - start` and `delta` are."""
    is_whole = dtypes.is_integer(delta.dtype)
    distance = (
        (affine_elements(limit)[0] - affine_elements(start)[0]).constant if is_whole else None
    )
    ends_vary = distance is None if is_whole else known(start) is None or known(limit) is None
    if ends_vary or known(delta) is None:
        return _run_time_length(start, limit, delta)
    step = static(delta)[()]
    if step == 0:
        raise Error("needs a delta that is not 0")
    if distance is not None:
        if may_ascend(0, distance * int(step)):
            return -(-distance // int(step))
    else:
        steps = float((static(limit)[()] - static(start)[()]) / step)
        if 0 <= steps < math.inf:
            return math.ceil(steps)
    raise Error(f"cannot reach its limit from its start in steps of {step}")


@legalizes("Range", derivative=EXPANDS)
def range_(start: Value, limit: Value, delta: Value) -> Value:
    for name, operand in (("start", start), ("limit", limit), ("delta", delta)):
        if operand.size != 1 or operand.rank > 1:
            require_rank(operand, name, 0)
    first, last, step = (hlo.reshape(bound, ()) for bound in (start, limit, delta))
    counter = hlo.iota(dtypes.accumulator(start.dtype), [_range_length(first, last, step)])
    return hlo.cast(hlo.add(hlo.widen(first), hlo.multiply(counter, hlo.widen(step))), start.dtype)


@legalizes("LinSpace", derivative=EXPANDS)
def lin_space(start: Value, stop: Value, num: Value) -> Value:
    require_rank(start, "start", 0)
    require_rank(stop, "stop", 0)
    count = static_int(num)
    if count <= 0:
        raise Error(f"needs num to be at least 1, not {count}")
    if count <= 1:
        return hlo.reshape(start, [1])
    first = hlo.widen(start)
    step = hlo.divide(hlo.subtract(hlo.widen(stop), first), count - 1)
    points = hlo.add(first, hlo.multiply(hlo.iota(first.dtype, [count - 1]), step))
    return hlo.concatenate([hlo.cast(points, start.dtype), hlo.reshape(stop, [1])], 0)


@legalizes("ShapeN", derivative=ZERO)
def shape_n(inputs: Sequence[Value], *, out_type: DType) -> Sequence[Value]:
    return [hlo.sizes(x.shape, out_type) for x in inputs]


@legalizes("Shape", derivative=ZERO)
def shape(x: Value, *, out_type: DType) -> Value:
    return hlo.sizes(x.shape, out_type)


@legalizes("Size", derivative=ZERO)
def size(x: Value, *, out_type: DType) -> Value:
    return hlo.sizes(x.size, out_type)


@legalizes("Rank", derivative=ZERO)
def rank(x: Value) -> Value:
    return hlo.sizes(x.rank)


@legalizes("BroadcastArgs", derivative=ZERO)
def broadcast_args(s0: Value, s1: Value) -> Value:
    require_rank(s0, "s0", 1)
    require_rank(s1, "s1", 1)
    if known_sizes(s0) is not None and known_sizes(s1) is not None:
        return hlo.sizes(broadcast_shapes(static_ints(s0), static_ints(s1)), s0.dtype)
    rank = max(s0.size, s1.size)
    first, second = (hlo.pad_axis(shape, 0, rank - shape.size, 0, fill=1) for shape in (s0, s1))
    return hlo.select(hlo.equal(first, 1), second, first)


@legalizes("BroadcastGradientArgs", derivative=ZERO)
def broadcast_gradient_args(s0: Value, s1: Value) -> Sequence[Value]:
    """The axes to sum each gradient over. They include any of size 1 in both, if the two differ."""
    shapes = static_ints(s0), static_ints(s1)
    rank = len(broadcast_shapes(*shapes))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    summed = range(rank) if shapes[0] != shapes[1] else ()
    return [hlo.sizes([axis for axis in summed if sizes[axis] == 1], s0.dtype) for sizes in padded]


@legalizes("ConcatOffset", derivative=ZERO)
def concat_offset(concat_dim: Value, shapes: Sequence[Value]) -> Sequence[Value]:
    for shape in shapes:
        require_rank(shape, "shape", 1)
        require_shape(shape, "shape", shapes[0].shape)
    rank, dtype = require_some(shapes).size, shapes[0].dtype
    is_joined = hlo.equal(hlo.iota(dtypes.I32, [rank]), axis_in(static_int(concat_dim), rank))
    offsets = [hlo.full([rank], 0, dtype)]
    for shape in shapes[:-1]:
        offsets.append(hlo.add(offsets[-1], hlo.select(is_joined, shape, 0)))
    return offsets
