"""The Xla* ops that are one primitive or none. `frontends/xla` has those that need a reader."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import bound_or_size, may_ascend
from .. import hlo, ops
from ..bounded.sizes import resized, size_within
from ..folding import static_int, static_ints
from ..indices import take_along_last_axis
from ..primitives.foreign import opaque, reduce_precision
from ..primitives.sorting import argsort
from ..registry import legalizes
from ..shapes import ANY_RANK, axes_in, axis_in, other_axes, require_rank, require_shape
from ..traits import EXPANDS, ZERO

_ALGORITHMS = {1: "PHILOX", 2: "THREE_FRY", 3: "DEFAULT"}  # By TensorFlow's numbers.


@legalizes("XlaSharding", derivative=EXPANDS)
def sharding(x: Value) -> Value:
    return x


@legalizes("XlaSetBound", derivative=ZERO)
def set_bound(x: Value, bound: Value) -> Value:
    require_rank(x, "input", 0)
    require_rank(bound, "bound", 0)
    return ops.Minimum(x, bound)


@legalizes("XlaSetDynamicDimensionSize", derivative=EXPANDS)
def set_size(x: Value, dim_index: Value, size: Value) -> Value:
    axis = axis_in(static_int(dim_index), x.rank)
    most = bound_or_size(x.shape[axis])
    problem = f"needs a size from 0 to {most}"
    count = size_within(size, most, f"XlaSetDynamicDimensionSize {problem}")
    if not may_ascend(0, count, most):
        raise Error(f"{problem}, not {count}")
    return resized(x, axis, count)


@legalizes("XlaRemoveDynamicDimensionSize", derivative=EXPANDS)
def remove_size(x: Value, dim_index: Value) -> Value:
    axis = axis_in(static_int(dim_index), x.rank)
    return resized(x, axis, bound_or_size(x.shape[axis]))


@legalizes("XlaOptimizationBarrier", derivative=EXPANDS)
def barrier(values: Sequence[Value]) -> Sequence[Value]:
    return hlo.optimization_barrier(values)


@legalizes("XlaBroadcastHelper", derivative=EXPANDS)
def broadcast_helper(x: Value, y: Value, broadcast_dims: Value) -> Sequence[Value]:
    """Gives the operand of lower rank axes of size 1, so that its own fall on `broadcast_dims`."""
    axes = static_ints(broadcast_dims)
    low, high = (x, y) if x.rank < y.rank else (y, x)
    if not axes and low.rank in (0, high.rank):
        return [x, y]
    if len(axes) != low.rank or axes_in(axes, high.rank) != axes:
        raise Error(f"cannot place the axes of {low.type} at {list(axes)} of {high.type}")
    raised = hlo.expand_dims(low, *other_axes(axes, high.rank))
    return [raised, y] if x.rank < y.rank else [x, raised]


def _starts(x: Value, name: str, indices: Value) -> Sequence[Value]:
    require_shape(indices, name, [x.rank])
    return [indices[axis] for axis in range(x.rank)]


@legalizes("XlaDynamicSlice", derivative=EXPANDS)
def dynamic_slice(x: Value, start_indices: Value, size_indices: Value) -> Value:
    starts = _starts(x, "start_indices", start_indices)
    return hlo.dynamic_slice(x, starts, static_ints(size_indices))


@legalizes("XlaDynamicUpdateSlice", derivative=EXPANDS)
def dynamic_update_slice(x: Value, update: Value, indices: Value) -> Value:
    return hlo.dynamic_update_slice(x, update, _starts(x, "indices", indices))


@legalizes("XlaPad", derivative=EXPANDS)
def pad(x: Value, fill: Value, low: Value, high: Value, interior: Value) -> Value:
    return hlo.pad_with(x, fill, static_ints(low), static_ints(high), static_ints(interior))


@legalizes("XlaEinsum", derivative=EXPANDS)
def einsum(x: Value, y: Value, *, equation: str) -> Value:
    return ops.Einsum([x, y], equation=equation)


@legalizes("XlaSort", derivative=EXPANDS)
@legalizes("XlaKeyValueSort", derivative=EXPANDS)
def sort(keys: Value, *values: Value) -> Sequence[Value]:
    require_rank(keys, "keys", 1, ANY_RANK)
    for value in values:
        require_shape(value, "values", keys.shape)
    order = argsort(keys)
    return [take_along_last_axis(x, order) for x in (keys, *values)]


@legalizes("XlaReducePrecision", derivative=EXPANDS)
def round_to_format(x: Value, *, exponent_bits: int, mantissa_bits: int) -> Value:
    return reduce_precision(x, exponent_bits, mantissa_bits)


@legalizes("XlaRngBitGenerator", derivative=ZERO)
def random_bits(algorithm: Value, state: Value, shape: Value, *, dtype: DType) -> Sequence[Value]:
    """Returns the next state, and bits that depend on the backend."""
    name = _ALGORITHMS.get(static_int(algorithm))
    if name is None:
        raise Error(f"needs an algorithm from 1 to 3, not {static_int(algorithm)}")
    if state.shape not in ([(2,)] if name == "THREE_FRY" else [(2,), (3,)]):
        raise Error(f"cannot use {state.type} as the state of {name}")
    bits = dtypes.parse(f"u{8 * dtype.itemsize}")
    attribute = f"rng_algorithm = #stablehlo<rng_algorithm {name}>"
    types, shapes = [state.dtype, bits], [state.shape, static_ints(shape)]
    state, drawn = opaque([state], "stablehlo.rng_bit_generator", types, shapes, attribute)
    return [state, hlo.bitcast(drawn, dtype)]
